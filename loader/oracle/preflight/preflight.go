// Package preflight checks that a database is set up for LogMiner, XStream or the redo reader, and
// writes the SQL that sets it up. It changes nothing in the database.
package preflight

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/session"
)

// checker gathers the failures of one run.
type checker struct {
	plan *grammar.Plan
	// mining and tables are sessions in those containers.
	mining, tables *session.Session
	site           site
	resuming       bool
	// native says that the redo reader is the source, which neither mines nor locks.
	native bool
	// side names the database in messages, where a source may have two.
	side      string
	instances int
	selected  []*catalog.Definition
	failures  []error
}

// Check returns all that would make a run fail or lose changes, each with the SQL
// that cures it, and logs what only may. An error of another kind than
// change.Stop or change.Misconfigured means that the checks could not be made.
//
// A loader that is resuming may have yet to reach the DROP or RENAME of a table that a line names.
func Check(ctx context.Context, plan *grammar.Plan, db *session.Database, resuming bool) (err error) {
	if plan.Input.Oracle.Downstream != nil {
		return checkMiningPair(ctx, plan, db, resuming)
	}
	c := &checker{plan: plan, resuming: resuming, native: plan.Input.Kind == grammar.InputRedo}
	if c.mining, err = db.Connect(ctx, session.Mining); err != nil {
		return err
	}
	defer c.mining.Close()
	if c.tables, err = db.Connect(ctx, session.Tables); err != nil {
		return err
	}
	defer c.tables.Close()
	if err := c.run(ctx); change.KindOf(err) == change.Passing {
		return err
	} else if err != nil {
		c.failures = append(c.failures, err)
	}
	return errors.Join(c.failures...)
}

func (c *checker) run(ctx context.Context) error {
	facts := c.mining.Facts()
	who, err := query(ctx, c.mining,
		"SELECT SYS_CONTEXT('USERENV', 'SESSION_USER'), (SELECT COUNT(*) FROM all_users WHERE username = 'RDSADMIN') FROM dual")
	if err != nil {
		return err
	}
	c.site = site{user: who[0][0], rds: who[0][1] != "0", root: facts.CDB && !facts.InPDB, pdb: facts.PDB}
	if !c.checkVersion(facts) {
		return nil
	}
	unreadable, err := c.checkMiningGrants(ctx)
	if err != nil || unreadable["V$DATABASE"] {
		return err
	}
	if c.native && !unreadable["V$THREAD"] {
		if err := CheckThreads(ctx, c.mining, c.plan.Input.Redo.Threads); change.KindOf(err) == change.Passing {
			return err
		} else if err != nil {
			c.failures = append(c.failures, err)
		}
	}
	everywhere, err := c.checkDatabase(ctx)
	if err != nil {
		return err
	}
	if unreadable, err = c.checkViews(ctx, c.tables, c.catalogViews()); err != nil || len(unreadable) > 0 {
		return err
	}
	return c.checkTables(ctx, everywhere)
}

func (c *checker) xstream() bool { return c.plan.Input.Kind == grammar.InputXStream }

func (c *checker) reader() string {
	if c.xstream() {
		return "XStream"
	}
	if c.native {
		return "the redo reader"
	}
	return "LogMiner"
}

// fail notes what is wrong, the harm that it does, and the statements or steps that cure it.
func (c *checker) fail(what, harm string, cure ...string) {
	c.failures = append(c.failures, change.Stopf("preflight: %s.\n  cause: %s.", c.about(what), harm).WithCure("%s", lines(cure)))
}

func (c *checker) warn(what, harm string, cure ...string) { warn(c.about(what), harm, cure...) }

func (c *checker) about(what string) string {
	if c.side == "" {
		return what
	}
	return c.side + ": " + what
}

func warn(what, harm string, cure ...string) {
	text := fmt.Sprintf("preflight: %s.\n  cause: %s.", what, harm)
	if len(cure) > 0 {
		text += "\n  cure: " + lines(cure)
	}
	slog.Warn(text)
}

func lines(cure []string) string { return strings.Join(cure, "\n        ") }

// checkVersion reports whether the other checks can be made.
func (c *checker) checkVersion(facts session.Facts) bool {
	minor := 0
	if parts := strings.Split(facts.Version, "."); len(parts) > 1 {
		minor, _ = strconv.Atoi(parts[1])
	}
	if facts.Major < 11 || facts.Major == 11 && minor < 2 {
		c.fail("the database is Oracle "+facts.Version, c.reader()+" is supported from 11.2 on", "upgrade the database")
		return false
	}
	if facts.InPDB && facts.Major < 19 && !c.native && c.side == "" {
		c.fail(fmt.Sprintf("%s cannot reach CDB$ROOT", c.site.user), "Oracle "+facts.Version+" cannot mine inside a pluggable database",
			`log in as a common user that has SET CONTAINER; "redoload script FILE source" creates one`)
	}
	return true
}

// checkDatabase returns the supplemental logging that every table has.
func (c *checker) checkDatabase(ctx context.Context) (logging, error) {
	rows, err := query(ctx, c.mining,
		"SELECT log_mode, force_logging, supplemental_log_data_min, supplemental_log_data_pk, supplemental_log_data_all FROM v$database")
	if err != nil {
		return 0, err
	}
	mode, forced, minimal, keys, all := rows[0][0], rows[0][1], rows[0][2], rows[0][3], rows[0][4]
	if mode != "ARCHIVELOG" {
		c.fail("the database is in "+mode+" mode", "each redo log is overwritten soon after it is full, with any changes that are not read by then",
			c.site.archive()...)
	}
	if minimal != "YES" && minimal != "IMPLICIT" {
		c.fail("minimal supplemental logging is off", "without it "+c.reader()+" leaves out changes, and cannot join the pieces of a row",
			c.site.minimalLogging()...)
	}
	if forced == "NO" {
		c.warn("FORCE LOGGING is off", "a NOLOGGING direct load writes no redo for its rows, so they would never arrive", c.site.forceLogging()...)
	}
	return level(keys, all), nil
}

// query returns a small result as text.
func query(ctx context.Context, s *session.Session, sql string, args ...any) (rows [][]string, err error) {
	err = s.Query(ctx, sql, args, func(values []driver.Value) error {
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = session.Text(value)
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}
