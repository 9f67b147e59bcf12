package preflight

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/oracle/health"
	"github.com/redoload/redoload/loader/oracle/session"
)

const firstWithXStream = 19

// Resume is where a loader stands.
type Resume struct {
	// Begun is false before the first checkpoint.
	Begun bool
	// Position is the saved LCR position. Without one, the stream goes on after SCN.
	Position []byte
	SCN      uint64
}

// CheckXStream is Check for an outbound server, on the source or on a downstream database. Each failure
// names its side, and one database that is down does not keep the other from being checked.
func CheckXStream(ctx context.Context, plan *grammar.Plan, source *session.Database, from Resume) error {
	oracle := plan.Input.Oracle
	capture, err := session.NewCapture(oracle)
	if err != nil {
		return err
	}
	p := pair{source: &checker{plan: plan, side: sourceSide, resuming: from.Begun}}
	defer p.source.close()
	p.source.enter(ctx, source)
	if p.capture = p.source; oracle.Downstream != nil {
		p.capture = &checker{plan: plan, side: downstreamSide}
		defer p.capture.close()
		p.capture.enter(ctx, capture)
		p.checkDatabases(ctx)
	}
	if p.source.mining != nil {
		p.source.note(p.source.checkXStreamSource(ctx, source))
	}
	var report health.Report
	if p.capture.mining != nil {
		p.capture.note(p.checkOutbound(ctx, &report, from))
	}
	if oracle.Downstream != nil && p.source.mining != nil && p.capture.mining != nil {
		mode := oracle.Downstream.Mode
		if mode == grammar.ModeAsReported && report.Process != nil {
			mode = report.Process.Mode()
		}
		if mode == grammar.ModeRealTime {
			p.checkStandbyLogs(ctx)
		}
		if p.result() == nil {
			report.Mode = mode.String()
			slog.Info("downstream capture", append(topology(oracle, report.Mode, source, capture), "server", report.Server.Name, "capture", report.Process.Name)...)
			p.warnOfTransport(ctx, &report, 0)
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return p.result()
}

func (c *checker) close() {
	for _, s := range []*session.Session{c.mining, c.tables} {
		if s != nil {
			_ = s.Close() // it has changed nothing
		}
	}
}

// enter opens the mining session, unless no further check of this database can be made.
func (c *checker) enter(ctx context.Context, db *session.Database) {
	if fit, err := c.checkLogin(ctx, db); !c.note(err) || !fit {
		return
	}
	s, err := db.Connect(ctx, session.Mining)
	if !c.note(err) {
		return
	}
	c.mining, c.site.pdb = s, s.Facts().PDB
	c.note(c.checkReplication(ctx))
}

// checkLogin asks what would otherwise end a full login with a less telling error.
func (c *checker) checkLogin(ctx context.Context, db *session.Database) (fit bool, err error) {
	s, err := db.Connect(ctx, session.Landed)
	if err != nil {
		return false, err
	}
	defer s.Close()
	who, err := query(ctx, s, "SELECT SYS_CONTEXT('USERENV', 'SESSION_USER'), (SELECT COUNT(*) FROM session_roles WHERE role = 'SELECT_CATALOG_ROLE') FROM dual")
	if err != nil {
		return false, err
	}
	pdb := c.plan.Input.Oracle.PDB
	c.site = site{user: who[0][0], root: pdb != "" || strings.HasPrefix(who[0][0], "C##")}
	hasRole := who[0][1] != "0"
	if !hasRole {
		c.fail(c.site.user+" lacks the role SELECT_CATALOG_ROLE", "the loader reads the dictionary and the state of the capture through it",
			c.site.inRoot(c.site.grant("SELECT_CATALOG_ROLE"))...)
	}
	version, err := query(ctx, s, "SELECT version FROM v$instance")
	if err != nil {
		const noView = 942
		if !hasRole && session.Code(err) == noView {
			err = nil
		}
		return false, err
	}
	if major, _, _ := strings.Cut(version[0][0], "."); session.Uint(major) < firstWithXStream {
		c.fail("it is Oracle "+version[0][0], fmt.Sprintf("XStream is supported from release %d on", firstWithXStream), "upgrade the database, or use input~logminer")
		return false, nil
	}
	return c.checkContainers(ctx, s)
}

func (c *checker) checkContainers(ctx context.Context, s *session.Session) (fit bool, err error) {
	rows, err := query(ctx, s, "SELECT cdb, SYS_CONTEXT('USERENV', 'CON_NAME') FROM v$database")
	if err != nil {
		return false, err
	}
	c.site.root = rows[0][0] == "YES"
	if c.site.root && rows[0][1] != "CDB$ROOT" {
		cure := "give the service of CDB$ROOT in oracle~connect, and write oracle~pdb~" + rows[0][1]
		if c.side == downstreamSide {
			cure = "give the service of CDB$ROOT in downstream~connect"
		}
		c.fail("the service leads to the pluggable database "+rows[0][1], "capture and outbound server live in the root, and are out of sight from there", cure)
		return false, nil
	}
	pdb := c.plan.Input.Oracle.PDB
	if !c.site.root || c.side == downstreamSide || pdb == "" {
		return true, nil
	}
	rows, err = query(ctx, s, "SELECT open_mode FROM v$pdbs WHERE name = :1", pdb)
	if len(rows) > 0 && !strings.HasPrefix(rows[0][0], "READ ") {
		c.fail(fmt.Sprintf("the pluggable database %s is %s", pdb, rows[0][0]), "its tables cannot be read", "ALTER PLUGGABLE DATABASE "+identifier(pdb)+" OPEN;")
		return false, nil
	}
	return err == nil, err
}

func (c *checker) checkReplication(ctx context.Context) error {
	rows, err := query(ctx, c.mining, "SELECT inst_id, value FROM gv$parameter WHERE name = 'enable_goldengate_replication' ORDER BY inst_id")
	c.instances = len(rows)
	var off []string
	for _, row := range rows {
		if !strings.EqualFold(row[1], "TRUE") {
			off = append(off, row[0])
		}
	}
	if len(off) == 0 {
		return err
	}
	what, cure := "enable_goldengate_replication is off on instance "+strings.Join(off, ", "), c.site.inRoot(enableReplication)
	if c.side == sourceSide && c.plan.Input.Oracle.Downstream != nil {
		c.warn(what, "Oracle's set-up has it on both databases, and the redo may lack what XStream needs", cure...)
	} else {
		c.fail(what, "XStream does not run without it; it needs a GoldenGate licence", cure...)
	}
	return err
}

const enableReplication = "ALTER SYSTEM SET enable_goldengate_replication = TRUE SCOPE = BOTH SID = '*';"

// checkXStreamSource checks what only the source can answer: its logging and its tables.
func (c *checker) checkXStreamSource(ctx context.Context, db *session.Database) error {
	if c.plan.Input.Oracle.Downstream == nil {
		is, err := c.identify(ctx)
		if err != nil {
			return err
		}
		c.checkRole(is, false)
	}
	everywhere, err := c.checkDatabase(ctx)
	if err != nil {
		return err
	}
	if c.tables, err = db.Connect(ctx, session.Tables); err != nil {
		return err
	}
	if unreadable, err := c.checkViews(ctx, c.tables, c.catalogViews()); err != nil || len(unreadable) > 0 {
		return err
	}
	if err := c.checkTables(ctx, everywhere); err != nil {
		return err
	}
	return c.checkSupport(ctx)
}

func (c *checker) checkSupport(ctx context.Context) error {
	modes := map[string]map[string]string{}
	for _, t := range c.selected {
		if modes[t.Owner] == nil {
			rows, err := query(ctx, c.tables, "SELECT object_name, support_mode FROM dba_xstream_out_support_mode WHERE owner = :1", t.Owner)
			if err != nil {
				return err
			}
			modes[t.Owner] = map[string]string{}
			for _, row := range rows {
				modes[t.Owner][row[0]] = row[1]
			}
		}
		cure := "leave the table out with Exclude~" + tableName(t.Owner, t.Name) + ", or read it with another kind of input"
		if mode := modes[t.Owner][t.Name]; mode == "" {
			c.warn(t.FullName()+" is not in DBA_XSTREAM_OUT_SUPPORT_MODE", "XStream may never send its changes, as with the tables of Oracle's own schemas", cure)
		} else if mode != "FULL" {
			c.fail(fmt.Sprintf("XStream's support for %s is %s, not FULL", t.FullName(), mode), "its changes would be skipped, or come without their values", cure)
		}
	}
	return nil
}
