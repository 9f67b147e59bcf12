package preflight

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/oracle/health"
)

// checkOutbound checks the outbound server and its capture process, and puts them in the report.
func (p pair) checkOutbound(ctx context.Context, report *health.Report, from Resume) (err error) {
	c := p.capture
	if report.Server, err = health.ReadServer(ctx, c.mining, c.plan.Input.XStream.Server); err != nil {
		return err
	}
	server := report.Server
	if server == nil {
		return c.failNoServer(ctx)
	}
	if server.User != c.site.user {
		c.fail(fmt.Sprintf("the connect user of the outbound server %s is %s, not %s", server.Name, server.User, c.site.user), "no other user can attach",
			fmt.Sprintf("EXEC DBMS_XSTREAM_ADM.ALTER_OUTBOUND(server_name => %s, connect_user => %s);", literal(server.Name), literal(identifier(c.site.user))))
	}
	if server.Stopped() {
		c.fail(withError(fmt.Sprintf("the outbound server %s is %s", server.Name, server.Status), server.Error), "it sends nothing", server.Start())
	}
	c.checkResume(server, from)
	if report.Process, err = health.ReadProcess(ctx, c.mining, server.Capture); err != nil {
		return err
	}
	if report.Process == nil {
		c.fail("the outbound server "+server.Name+" has no capture process in this database", "a capture elsewhere, with propagation, is not supported",
			"drop the server, and create both as "+setUp+" prints")
		return nil
	}
	p.checkProcess(server, report.Process)
	if p.source.tables == nil {
		return nil
	}
	return p.checkRules(ctx, server, report.Process)
}

func withError(what, message string) string {
	if message == "" {
		return what
	}
	return what + " with " + strings.TrimSuffix(message, ".")
}

func (c *checker) failNoServer(ctx context.Context) error {
	rows, err := query(ctx, c.mining, "SELECT server_name FROM dba_xstream_outbound ORDER BY server_name")
	cure := "create it as " + setUp + " prints"
	if len(rows) > 0 {
		cure += ", or name one of these in input~xstream: " + strings.Join(slices.Concat(rows...), ", ")
	} else if c.side == sourceSide {
		cure += "; if it is on another database, add downstream~connect and downstream~dbname"
	}
	c.fail("there is no outbound server "+c.plan.Input.XStream.Server, "the changes come through it", cure)
	return err
}

// checkResume fails if the server can no longer give all that follows the loader's place.
func (c *checker) checkResume(server *health.Server, from Resume) {
	cure := `load the tables again: run "redoload position FILE --reset", and start with Start~snapshot`
	if !from.Begun {
		if c.plan.Start.Kind != grammar.StartSCN {
			return
		}
		from.SCN, cure = c.plan.Start.SCN, "start at a later SCN, or with Start~snapshot"
	}
	const gone = "the changes in between are gone"
	// Positions are in order only within one version, and each version has its length.
	byPosition := len(from.Position) > 0 && len(from.Position) == len(server.Acknowledged)
	switch {
	case byPosition && bytes.Compare(server.Acknowledged, from.Position) > 0:
		c.fail(fmt.Sprintf("the outbound server %s was acknowledged up to %x (SCN %d), and the loader stands at %x (SCN %d)",
			server.Name, server.Acknowledged, server.AcknowledgedSCN, from.Position, from.SCN), gone+"; another client may have used the server", cure)
	case byPosition:
	case len(from.Position) == 0 && server.AcknowledgedSCN > from.SCN+1:
		c.fail(fmt.Sprintf("the outbound server %s was acknowledged up to SCN %d, and the loader needs the commits after SCN %d",
			server.Name, server.AcknowledgedSCN, from.SCN), gone+"; another client may have used the server", cure)
	case server.StartSCN > from.SCN+1:
		c.fail(fmt.Sprintf("the outbound server %s begins at SCN %d, and the loader needs the commits after SCN %d", server.Name, server.StartSCN, from.SCN),
			gone+"; the server may have been created again", cure)
	}
}

func (p pair) checkProcess(server *health.Server, process *health.Process) {
	c, down, name := p.capture, p.capture.plan.Input.Oracle.Downstream, "the capture process "+process.Name
	set := func(parameter, value string) string { return "EXEC " + setParameter(process.Name, parameter, value) }
	if process.Status != "ENABLED" {
		harm := "nothing is captured until START_CAPTURE is called by hand"
		if process.Downstream && process.Mode() == grammar.ModeArchivedLog {
			harm += ", as after every restart of a downstream in archived-log mode"
		}
		c.fail(withError(name+" is "+process.Status, process.Error), harm, process.Start())
	}
	const another = "the changes of another database would arrive"
	switch source := p.source.mining; {
	case process.Downstream && down == nil:
		c.fail(name+" is a downstream one", another, "give this database in downstream~connect and downstream~dbname, and its source in oracle~connect")
	case !process.Downstream && down != nil:
		c.fail(name+" is a local one", another, "drop the server, and create it as "+setUp+" prints")
	case source != nil && process.SourceDBID != source.Facts().DBID:
		c.fail(fmt.Sprintf("%s reads the database with DBID %d, and the source has DBID %d", name, process.SourceDBID, source.Facts().DBID), another,
			"correct oracle~connect, or name this source's outbound server in input~xstream")
	case down != nil && down.Mode != grammar.ModeAsReported && down.Mode != process.Mode():
		value := map[grammar.DownstreamMode]string{grammar.ModeRealTime: "Y", grammar.ModeArchivedLog: "N"}[down.Mode]
		c.fail(fmt.Sprintf("%s runs in %s mode, but downstream~mode is %s", name, process.Mode(), down.Mode), "the delay and the set-up differ between them",
			"-- remove downstream~mode; or set the transport up as "+setUp+" prints, and:", set("downstream_real_time_mine", value))
	}
	if process.Parameters["IGNORE_UNSUPPORTED_TABLE"] != "-" {
		c.warn(name+" may skip a table that it cannot capture", "after an ALTER TABLE that XStream does not support, the table's changes would stop without an error",
			set("ignore_unsupported_table", "-"))
	}
	if c.instances > 1 {
		c.checkCluster(server, process, set("use_rac_service", "Y"))
	}
}

// checkCluster only warns, as the wrong instance refuses to attach and loses nothing.
func (c *checker) checkCluster(server *health.Server, process *health.Process, useService string) {
	const harm = "on RAC only the instance that owns the queue lets the loader attach"
	line, connect := "oracle~connect", c.plan.Input.Oracle.Connection.Connect
	if down := c.plan.Input.Oracle.Downstream; down != nil {
		line, connect = "downstream~connect", down.Connection.Connect
	}
	if process.Parameters["USE_RAC_SERVICE"] != "Y" {
		c.warn("use_rac_service is off for the capture process "+process.Name, harm, useService)
	}
	if server.Service != "" && !strings.Contains(strings.ToUpper(connect), strings.ToUpper(server.Service)) {
		c.warn(line+" does not name the service of the queue", harm, "write "+line+"~SCAN_HOST:PORT/"+server.Service)
	}
}

func setParameter(capture, parameter, value string) string {
	return fmt.Sprintf("DBMS_CAPTURE_ADM.SET_PARAMETER(%s, '%s', '%s');", literal(capture), parameter, value)
}
