package preflight

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/health"
	"github.com/redoload/redoload/loader/oracle/session"
)

const (
	sourceSide     = "source database"
	downstreamSide = "downstream database"
	setUp          = `"redoload script FILE source"`
)

// pair holds a checker for each database. Where the source captures for itself, both are the same.
// The mining session of one that cannot be reached is nil.
type pair struct{ source, capture *checker }

// identity is what the two databases of a pair are compared by.
type identity struct{ logMode, role, openMode, platform, globalName, banner string }

func (c *checker) identify(ctx context.Context) (*identity, error) {
	rows, err := query(ctx, c.mining, "SELECT log_mode, database_role, open_mode, platform_name, (SELECT global_name FROM global_name), "+
		"(SELECT MIN(banner) FROM v$version WHERE banner LIKE 'Oracle%') FROM v$database")
	if err != nil {
		return nil, err
	}
	row := rows[0]
	return &identity{row[0], row[1], row[2], row[3], row[4], row[5]}, nil
}

// note keeps an error that ended some checks, and reports whether there was none.
func (c *checker) note(err error) bool {
	if err != nil && c.side != "" && !strings.HasPrefix(err.Error(), c.side) {
		err = fmt.Errorf("%s: %w", c.side, err)
	}
	if err != nil {
		c.failures = append(c.failures, fmt.Errorf("preflight: %w", err))
	}
	return err == nil
}

// result puts lasting failures first, so that the whole is tried again only if every part may pass.
func (p pair) result() error {
	all := p.source.failures
	if p.capture != p.source {
		all = slices.Concat(all, p.capture.failures)
	}
	passing := func(err error) bool { return change.KindOf(err) == change.Passing }
	lasting := slices.DeleteFunc(slices.Clone(all), passing)
	return errors.Join(append(lasting, slices.DeleteFunc(all, func(err error) bool { return !passing(err) })...)...)
}

// checkDatabases makes the checks of a source and its downstream that hold for any kind of capture.
// The source's own logging is left to checkDatabase.
func (p pair) checkDatabases(ctx context.Context) {
	var found []*identity
	for _, c := range []*checker{p.source, p.capture} {
		if c.mining == nil {
			continue
		}
		is, err := c.identify(ctx)
		if !c.note(err) {
			continue
		}
		found = append(found, is)
		c.checkRole(is, c == p.source)
		if !strings.Contains(is.banner, "Enterprise Edition") && !strings.Contains(is.banner, " EE ") {
			c.fail("it is not an Enterprise Edition, but "+is.banner, "only that edition ships redo to another database, or receives it",
				"use Enterprise Edition on both sides, or remove the downstream~ lines")
		}
		if c == p.capture && is.logMode != "ARCHIVELOG" {
			c.fail("the database is in "+is.logMode+" mode", "it cannot archive the standby logs that receive the source's redo", c.site.archive()...)
		}
	}
	if len(found) == 2 {
		p.compare(found[0], found[1])
	}
}

func (c *checker) checkRole(is *identity, mayCascade bool) {
	switch {
	case is.role == "PRIMARY":
	case !mayCascade:
		c.fail("its role is "+is.role, "capture runs on no kind of standby",
			"capture on a database whose role is PRIMARY; a standby can cascade the redo to a downstream one")
	case is.role != "PHYSICAL STANDBY" || is.openMode != "READ ONLY WITH APPLY":
		c.fail(fmt.Sprintf("its role is %s, and it is %s", is.role, is.openMode), "only a primary, or a physical standby under Active Data Guard, has the tables as they are now",
			"point oracle~connect at the primary; or open the physical standby read-only, and start its redo apply")
	default:
		c.warn("it is a standby", "a lock taken there holds off no DDL on the primary, so run none while a load begins")
	}
}

func (p pair) compare(source, down *identity) {
	const match = "build the downstream database to match the source"
	from, to := p.source.mining.Facts(), p.capture.mining.Facts()
	if release(from.Version) != release(to.Version) {
		p.capture.fail(fmt.Sprintf("it is Oracle %s, and the source is %s", to.Version, from.Version), "both must be of one release", match)
	}
	if family(source.platform) != family(down.platform) {
		p.capture.fail(fmt.Sprintf("it runs on %s, and the source on %s", down.platform, source.platform),
			"redo is read only on the same operating system and architecture", match)
	}
	if from.CDB && !to.CDB {
		p.capture.fail("it is not a container database, and the source is one", "the redo of a CDB is read in the root of a CDB", match)
	}
	if strings.EqualFold(source.globalName, down.globalName) {
		p.capture.fail("it has the source's GLOBAL_NAME, "+down.globalName, "Oracle would take the source's redo for its own",
			"-- see that downstream~connect does not lead to the source; then give this one a DB_DOMAIN of its own, and:",
			"ALTER DATABASE RENAME GLOBAL_NAME TO "+to.Name+".another.domain;")
	}
}

// release leaves out the updates: up to 12.2 it has two numbers, and then one.
func release(version string) string {
	major, rest, _ := strings.Cut(version, ".")
	if n, _ := strconv.Atoi(major); n >= 18 {
		return major
	}
	minor, _, _ := strings.Cut(rest, ".")
	return major + "." + minor
}

// family returns the system and the processor of a PLATFORM_NAME. The word size is left out, as Oracle spells it in many ways.
func family(platform string) string {
	return strings.Join(strings.Fields(strings.NewReplacer("(64-bit)", "", "64-bit", "", "(x86-64)", "x86").Replace(platform)), " ")
}

// checkStandbyLogs is for real-time mode, and needs both databases.
func (p pair) checkStandbyLogs(ctx context.Context) {
	online, err := query(ctx, p.source.mining, "SELECT l.thread#, COUNT(*), MAX(l.bytes) FROM v$log l JOIN v$thread t ON t.thread# = l.thread# "+
		"WHERE t.enabled <> 'DISABLED' GROUP BY l.thread# ORDER BY 1")
	if !p.source.note(err) {
		return
	}
	standby, err := query(ctx, p.capture.mining, "SELECT thread#, bytes FROM v$standby_log")
	if !p.capture.note(err) {
		return
	}
	for _, thread := range online {
		needs, size, has := session.Uint(thread[1])+1, session.Uint(thread[2]), uint64(0)
		for _, log := range standby {
			if log[0] == thread[0] && session.Uint(log[1]) >= size {
				has++
			}
		}
		if has < needs {
			add := fmt.Sprintf("ALTER DATABASE ADD STANDBY LOGFILE THREAD %s SIZE %d;", thread[0], size)
			p.capture.fail(fmt.Sprintf("thread %s of the source has %d standby logs of at least %d bytes here, and needs %d", thread[0], has, size, needs),
				"real-time mode needs one more than the source has online logs, or the redo finds no free one", slices.Repeat([]string{add}, int(needs-has))...)
		}
	}
}

// warnOfTransport only warns: redo that is held up comes late, and is not lost. It needs both databases.
func (p pair) warnOfTransport(ctx context.Context, report *health.Report, scn uint64) {
	p.capture.note(report.ReadTransport(ctx, p.source.mining, p.capture.mining, scn))
	for _, problem := range report.Problems {
		warn(problem.What, "changes wait until their redo has arrived", problem.Cure...)
	}
}

// topology names the mode and the databases, for the log.
func topology(oracle grammar.Oracle, mode string, source, capture *session.Database) []any {
	tls := [...]string{grammar.TLSDisable: "disable", grammar.TLSOneWay: "one-way", grammar.TLSTwoWay: "two-way"}
	return []any{"mode", mode, "source", source.String(), "source_tls", tls[oracle.Connection.TLS],
		"downstream", capture.String(), "downstream_tls", tls[oracle.Downstream.Connection.TLS]}
}
