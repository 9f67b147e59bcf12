package preflight

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/health"
	"github.com/redoload/redoload/loader/oracle/session"
)

// checkMiningPair is Check for LogMiner on a downstream database.
func checkMiningPair(ctx context.Context, plan *grammar.Plan, source *session.Database, resuming bool) error {
	oracle := plan.Input.Oracle
	capture, err := session.NewCapture(oracle)
	if err != nil {
		return err
	}
	p := pair{source: &checker{plan: plan, side: sourceSide, resuming: resuming}, capture: &checker{plan: plan, side: downstreamSide}}
	defer p.source.close()
	defer p.capture.close()
	p.source.note(p.source.checkMinedSource(ctx, source))
	p.capture.note(p.capture.checkMiner(ctx, capture))
	if p.checkDatabases(ctx); p.source.mining != nil && p.capture.mining != nil {
		if from, to := p.source.mining.Facts().Charset, p.capture.mining.Facts().Charset; from != to && from != "US7ASCII" {
			p.capture.fail(fmt.Sprintf("its character set is %s, and the source's is %s", to, from), "the names in DDL would be misread",
				"build the downstream database with the source's character set")
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if p.result() == nil {
		report := health.Report{Mode: grammar.ModeArchivedLog.String()}
		slog.Info("downstream mining", topology(oracle, report.Mode, source, capture)...)
		// Which logs are needed is for the source of changes to say, so no older gap is warned of.
		p.warnOfTransport(ctx, &report, math.MaxUint64)
	}
	return p.result()
}

func (c *checker) checkMinedSource(ctx context.Context, db *session.Database) (err error) {
	if c.mining, err = db.Connect(ctx, session.Mining); err != nil {
		return err
	}
	if c.tables, err = db.Connect(ctx, session.Tables); err != nil {
		return err
	}
	return c.run(ctx)
}

// checkMinedElsewhere only warns a resuming loader, which may have yet to reach the DDL that has made the table so.
func (c *checker) checkMinedElsewhere(t *catalog.Definition) {
	if c.plan.Input.Oracle.Downstream == nil {
		return
	}
	if reason := catalog.NeedsDictionary(t, t.Unread(&c.plan.Mapping)); reason != "" {
		report := c.fail
		if c.resuming {
			report = c.warn
		}
		report(t.FullName()+" "+reason, "the downstream database has no dictionary of it, so the run stops rather than miss changes",
			"leave it out with Exclude~"+tableName(t.Owner, t.Name)+", and give it a loader of its own; or mine on the source, without the downstream~ lines")
	}
}

// listingViews are those of a source that does not mine.
func listingViews(cdb bool) []string {
	views := slices.DeleteFunc(miningViews(), func(view string) bool { return view == "V$LOGMNR_CONTENTS" })
	views = append(views, "V$ARCHIVE_DEST_STATUS")
	if cdb {
		views = append(views, "V$CONTAINERS")
	}
	return views
}

func (c *checker) checkMiner(ctx context.Context, db *session.Database) (err error) {
	if c.mining, err = db.Connect(ctx, session.Mining); err != nil {
		return err
	}
	who, err := query(ctx, c.mining, "SELECT SYS_CONTEXT('USERENV', 'SESSION_USER') FROM dual")
	if err != nil {
		return err
	}
	facts := c.mining.Facts()
	if c.site = (site{user: who[0][0], root: facts.CDB}); facts.InPDB {
		c.fail("the service leads to the pluggable database "+facts.PDB, "another database's logs can be mined only in the root",
			"give the service of CDB$ROOT in downstream~connect")
		return nil
	}
	if err := c.checkMayMine(ctx); err != nil {
		return err
	}
	_, err = c.checkViews(ctx, c.mining, []string{"V$FOREIGN_ARCHIVED_LOG", "V$STANDBY_LOG", "V$LOGMNR_CONTENTS", "V$LOGMNR_LOGS"})
	return err
}
