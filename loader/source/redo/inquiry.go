package redo

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/oracle/preflight"
	"github.com/redoload/redoload/loader/oracle/session"
	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// database is what a connection has told, for the runs that make none. It is stored.
type database struct {
	Name      string `json:"name"`
	Container uint16 `json:"container,omitempty"`
	dictionary.SettingsForm
	// HostOffset is the seconds by which the host's clock was ahead of UTC. It is left out where the logs show that.
	HostOffset *int `json:"host_offset,omitempty"`
	// SelectionForm has the lines for which the definitions were read.
	catalog.SelectionForm
}

func (d *database) hostZone() *time.Location {
	if d.HostOffset == nil {
		return nil
	}
	return time.FixedZone("", *d.HostOffset)
}

// inquiry is what one Open asks of the database.
type inquiry struct {
	*Connected
	known *database
	// startsNow says that the start point is the moment's.
	startsNow bool
	moment    *catalog.Moment
	dbid      uint32
}

func (q *inquiry) ask(ctx context.Context, work func(*session.Session) error) error {
	return q.retry(ctx, func() error {
		s, err := q.db.Connect(ctx, session.Tables)
		if err != nil {
			return err
		}
		defer s.Close()
		return work(s)
	})
}

// today reads the selected tables, once.
func (q *inquiry) today(ctx context.Context) (*catalog.Moment, error) {
	if q.moment != nil {
		return q.moment, nil
	}
	err := q.ask(ctx, func(s *session.Session) (err error) {
		const firstWithCommitTimes = 23
		facts := s.Facts()
		q.dbid, q.known = facts.DBID, &database{
			Name: facts.PDB, Container: facts.Container, SelectionForm: catalog.FormOf(q.plan.Selection),
			SettingsForm: dictionary.Settings{Charset: facts.Charset, NationalCharset: facts.NationalCharset, Zone: facts.DatabaseZone}.Form(),
		}
		if _, offset := time.Now().In(facts.HostZone).Zone(); facts.Major < firstWithCommitTimes {
			q.known.HostOffset = &offset
		}
		if err := preflight.CheckThreads(ctx, s, q.plan.Input.Redo.Threads); err != nil {
			return err
		}
		q.moment, err = catalog.ReadMoment(ctx, s, q.plan.Selection)
		return err
	})
	return q.moment, err
}

// define implements definer.
func (q *inquiry) define(ctx context.Context, o opening) (*schema, error) {
	l, err := readLedger(o.stored)
	if err != nil {
		return nil, err
	}
	selection, anew := q.plan.Selection, l.Format == 0 || !o.resumes()
	var before grammar.Selection
	if l.Database != nil {
		before = l.Database.Selection()
	}
	edited := !reflect.DeepEqual(catalog.FormOf(before), catalog.FormOf(selection))
	if anew || edited || len(q.renewing) > 0 {
		if _, err := q.today(ctx); err != nil {
			return nil, err
		}
		if logs := o.logs.identity; logs.DBID != q.dbid {
			return nil, change.Stopf("the logs are of the database %s (DBID %d), but %s has the DBID %d", logs.Name, logs.DBID, q.db, q.dbid).
				WithCure("correct oracle~connect, or give that database's logs")
		}
	}
	s, err := restoreSchema(q.plan, o, l, q.known.Name, nil)
	if err != nil {
		return nil, err
	}
	settings, err := q.known.Settings()
	if err != nil {
		return nil, change.DamagedPosition("the record "+ledgerKey, err)
	}
	s.Database, s.container, s.charset = q.known, q.known.Container, settings.DatabaseCharset()
	s.Assume(grammar.Oracle{Charset: settings.Charset, NationalCharset: settings.NationalCharset, DatabaseZone: settings.Zone})
	switch {
	case q.startsNow:
		err = q.beginNow(s, o)
	case anew:
		err = q.beginEarlier(ctx, s, o, l.Format != 0)
	case edited:
		err = q.addSelected(s, before)
	}
	if err != nil {
		return nil, err
	}
	for _, name := range q.renewing {
		q.join(s, name[0], name[1])
	}
	return s, s.Refusals()
}

// beginNow needs the logs from the begin of each transaction that is open.
func (q *inquiry) beginNow(s *schema, o opening) error {
	m := q.moment
	if err := catalog.CheckFor(q.plan, m.Tables, q.plan.Selection); err != nil {
		return err
	}
	if m.Oldest != (change.XID{}) && !slices.ContainsFunc(o.start.cursor.Threads, func(t threadCursor) bool { return t.Reread.FirstSCN <= m.OldestSCN }) {
		return change.Stopf("transaction %s has been open since SCN %d, and the logs at hand do not go back so far", m.Oldest, m.OldestSCN).
			WithCure("run again once it has ended; or add the earlier logs, if need be with RMAN: RESTORE ARCHIVELOG FROM SCN %d;", m.OldestSCN)
	}
	s.Clear()
	for _, d := range m.Tables {
		s.Reset(d, m.SCN)
	}
	s.Through = m.SCN
	return nil
}

// beginEarlier starts in the past. The views show only today's tables, which serve if no DDL has touched them since the
// log of the start point began. For the others the stored definitions serve, or a CREATE TABLE that is still to be read.
func (q *inquiry) beginEarlier(ctx context.Context, s *schema, o opening, stored bool) error {
	if !stored {
		if err := catalog.CheckFor(q.plan, q.moment.Tables, q.plan.Selection); err != nil {
			return err
		}
	}
	var log *logfile.Header
	for _, each := range o.logs.logs {
		early := each.FirstSCN-1 <= o.scn() || !each.FirstTime.In(hostZone(q.source.plan.Input.Oracle)).After(o.start.cursor.NotBefore)
		if early && (log == nil || each.FirstSCN > log.FirstSCN) {
			log = each.Header
		}
	}
	if log == nil {
		return change.Stopf("no log at hand holds SCN %d, so it is not known whether today's definitions held then", o.scn()).
			WithCure("add that log")
	}
	since, began := log.FirstSCN-1, log.FirstTime.In(time.UTC).Format(time.DateTime)
	touched, err := q.touchedSince(ctx, began)
	if err != nil {
		return err
	}
	if s.Rewind(o.scn()); !stored || s.Through > since {
		s.Through = since
	}
	var problems []error
	for _, d := range q.moment.Tables {
		switch created, changed := touched[[2]string{d.Owner, d.Name}]; {
		case !changed:
			s.Reset(d, since)
		case s.Object(d.Objects[0], 0) != nil:
			// A moved position has lost the data object ids that the redo has shown.
			s.Amend(s.Object(d.Objects[0], 0), func(known *catalog.Definition) {
				catalog.AddIDs(known, &catalog.Definition{DataObjects: d.DataObjects})
			})
		case created && !o.resumes():
		default:
			problems = append(problems, change.Stopf("%s has had DDL since the log of the start point began, at %s on the host's clock, "+
				"so its present definition may not fit that log", d.FullName(), began).
				WithCure("start later, or with Start~snapshot; or make the first run with a Dictionary of that time in place of the connection"))
		}
	}
	return errors.Join(problems...)
}

// touchedSince has the tables whose last DDL is not before a time, and says which of them were created after it.
func (q *inquiry) touchedSince(ctx context.Context, clock string) (map[[2]string]bool, error) {
	const query = "SELECT owner, object_name, CASE WHEN created > TO_DATE(:1, 'YYYY-MM-DD HH24:MI:SS') THEN 'Y' END FROM dba_objects " +
		"WHERE object_type = 'TABLE' AND last_ddl_time >= TO_DATE(:2, 'YYYY-MM-DD HH24:MI:SS')"
	touched := map[[2]string]bool{}
	if err := q.ask(ctx, func(s *session.Session) error {
		return s.Query(ctx, query, []any{clock, clock}, func(row []driver.Value) error {
			touched[[2]string{session.Text(row[0]), session.Text(row[1])}] = row[2] != nil
			return nil
		})
	}); err != nil {
		return nil, fmt.Errorf("read DBA_OBJECTS: %w", err)
	}
	return touched, nil
}

// addSelected takes the tables that an edit of the control file has selected. One that was
// selected before, and that the catalog lacks, came after the position: its DDL is still to be read.
func (q *inquiry) addSelected(s *schema, before grammar.Selection) error {
	// An old line may well match nothing by now.
	added, old := q.plan.Selection, catalog.FormOf(before).Tables
	added.Tables = slices.DeleteFunc(slices.Clone(added.Tables), func(p grammar.Pattern) bool {
		return slices.Contains(old, [2]string{p.Owner, p.Table}) ||
			slices.ContainsFunc(s.Tables(), func(t *change.Table) bool { return p.Matches(t.Owner, t.Name) })
	})
	if len(added.Tables) > 0 {
		if err := catalog.CheckFor(q.plan, q.moment.Tables, added); err != nil {
			return err
		}
	}
	for _, d := range q.moment.Tables {
		if !before.Selects(d.Owner, d.Name) && s.Named(d.Owner, d.Name, 0) == nil && s.Object(d.Objects[0], 0) == nil {
			q.join(s, d.Owner, d.Name)
		}
	}
	return nil
}

// join gives a table today's definition, or none if it is gone, and has the stream take it up from today.
func (q *inquiry) join(s *schema, owner, name string) {
	m := q.moment
	s.Forget(owner, name)
	if i := slices.IndexFunc(m.Tables, func(d *catalog.Definition) bool { return d.Owner == owner && d.Name == name }); i >= 0 {
		s.Reset(m.Tables[i], m.SCN)
	}
	maps.DeleteFunc(s.Strangers, func(_ uint32, stranger [2]string) bool { return stranger == [2]string{owner, name} })
	if s.Joins == nil {
		s.Joins = map[string]join{}
	}
	s.Joins[owner+"."+name] = join{From: m.OldestSCN, Since: m.SCN}
}

// Pluggable returns the pluggable database from which a position's definitions were read, or "".
func Pluggable(stored change.Stored) string {
	if l, err := readLedger(stored); err == nil && l.Database != nil {
		return l.Database.Name
	}
	return ""
}
