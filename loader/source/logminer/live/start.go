package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/session"
)

// begin makes a cursor and a catalog: by the position's SCN, else by the control file's Start
// line. Stored definitions are of no use, as DDL may lie between their position and this one.
func (s *Source) begin(
	ctx context.Context, db *session.Session, now session.Status, line lineage, stored map[string]json.RawMessage,
) ([]change.Record, error) {
	wish, place := s.plan.Start, ""
	if s.progress.SCN != 0 {
		wish = grammar.Start{Kind: grammar.StartSCN, SCN: s.progress.SCN}
	} else if wish.At != (grammar.Place{}) {
		place = wish.At.String() + ": "
	}
	s.cursor = cursor{PDB: db.Facts().PDB}
	if s.enter(line, 0); wish.Kind == grammar.StartSCN {
		s.enter(line, line.at(wish.SCN+1))
	}
	var err error
	if s.catalog, err = catalog.NewConnected(s.plan, db.Facts(), nil); err != nil {
		return nil, err
	}
	if wish.Kind == grammar.StartNow || wish.Kind == grammar.StartSnapshot {
		err = s.beginNow(ctx, db)
	} else {
		err = s.beginEarlier(ctx, db, now, wish, place, stored)
	}
	if err != nil {
		return nil, err
	}
	s.progress.SCN, s.progress.Delivered = s.cursor.After, nil
	s.rewind()
	return catalog.Replacing(stored, s.catalog.Records(s.cursor.Reread))
}

// beginNow starts after the current SCN, and mines from the begin of what is open then.
func (s *Source) beginNow(ctx context.Context, db *session.Session) error {
	at, err := s.freeze(ctx)
	if err != nil {
		return err
	}
	for _, d := range at.definitions {
		s.catalog.Add(d, at.SCN)
	}
	threads, all, err := s.survey(ctx, db, at.Status, 0)
	if err != nil {
		return err
	}
	earliest := all.earliest(threads, at.SCN)
	s.cursor.After, s.cursor.Reread = at.SCN, max(all.floor(at.oldestSCN), earliest)
	switch {
	case at.Standby: // which cannot list the primary's transactions
		s.cursor.Reread, s.cursor.Loose = min(earliest, at.SCN), true
	case at.oldest == (change.XID{}):
		s.cursor.Reread = min(s.cursor.Reread, at.oldestSCN+1)
	case earliest > at.oldestSCN:
		return doubtful{change.Stopf("transaction %s has been open since SCN %d, but the logs at hand begin at SCN %d", at.oldest, at.oldestSCN, earliest).
			WithCure("run again once it has ended; or restore the logs with RMAN: RESTORE ARCHIVELOG FROM SCN %d UNTIL SCN %d;", at.oldestSCN, earliest)}
	}
	s.cursor.Needs = all.needs(s.cursor.Reread, nil)
	return nil
}

// moment is the database at one SCN.
type moment struct {
	session.Status
	definitions []*catalog.Definition
	// Every transaction that is open began at oldestSCN or later. oldest is the one that did, if any.
	oldestSCN uint64
	oldest    change.XID
}

// freeze holds off DDL while it takes an SCN and the definitions. It does not hold up DML.
func (s *Source) freeze(ctx context.Context) (at moment, err error) {
	definitions, _, err := s.readDefinitions(ctx)
	if err != nil {
		return at, err
	}
	if err := catalog.Check(definitions, s.plan.Selection, &s.plan.Mapping); err != nil {
		return at, err
	}
	db := s.tables.Session
	if err := db.Begin(ctx); err != nil {
		return at, err
	}
	defer func() {
		if ended := db.Rollback(); err == nil {
			err = ended
		}
	}()
	for _, d := range definitions {
		if err := db.Exec(ctx, "LOCK TABLE "+session.Quote(d.Owner)+"."+session.Quote(d.Name)+" IN ROW SHARE MODE"); err != nil {
			return at, fmt.Errorf("lock %s: %w", d.FullName(), err)
		}
	}
	// In this order, a transaction that is open at the second SCN is listed, or began after the first.
	before, err := db.Status(ctx)
	if err != nil {
		return at, err
	}
	open, err := db.Transactions(ctx)
	if err != nil {
		return at, err
	}
	at.oldestSCN = before.SCN
	for xid, scn := range open {
		if scn == 0 {
			return at, doubtful{change.Errorf(change.Passing, "GV$TRANSACTION has no START_SCN for transaction %s yet", xid)}
		}
		if scn <= at.oldestSCN {
			at.oldestSCN, at.oldest = scn, xid
		}
	}
	if at.Status, err = db.Status(ctx); err != nil {
		return at, err
	}
	if at.definitions, err = catalog.Read(ctx, db, s.plan.Selection); err != nil {
		return at, err
	}
	return at, catalog.Check(at.definitions, s.plan.Selection, &s.plan.Mapping)
}

// beginEarlier starts in the past. Nothing tells what was open then, so it mines from as early as the logs allow.
func (s *Source) beginEarlier(
	ctx context.Context, db *session.Session, now session.Status, wish grammar.Start, place string, stored map[string]json.RawMessage,
) error {
	threads, all, err := s.survey(ctx, db, now, 0)
	if err != nil {
		return err
	}
	if all, err = s.onMiner(ctx, all, 0, db.Facts()); err != nil {
		return err
	}
	oldest := all.earliest(threads, 0)
	if s.shipping != nil && slices.ContainsFunc(threads, func(t thread) bool {
		return t.open && !slices.ContainsFunc(all.of(t.number), func(l *log) bool { return len(l.copies) > 0 })
	}) {
		return doubtful{change.Stopf("%sa start in the past needs a log of each thread of %s on the downstream database", place, db.Facts().Name).
			WithCure("run ALTER SYSTEM ARCHIVE LOG CURRENT on the source, and look at its V$ARCHIVE_DEST_STATUS; or use Start~now")}
	}
	if oldest == endless {
		return doubtful{change.Stopf("the database lists no redo log that can be read").WithCure("restore the logs with RMAN, or use Start~now")}
	}
	switch wish.Kind {
	case grammar.StartSCN:
		if s.cursor.After = wish.SCN; wish.SCN > now.SCN {
			return change.Stopf("%sthe start is after SCN %d, but the database is only at SCN %d", place, wish.SCN, now.SCN).
				WithCure("correct the SCN, or the connection")
		}
	case grammar.StartTime:
		scn := all.before(wish.Time)
		if scn < oldest {
			return change.Stopf("%sthe start is %s, but the logs at hand begin later, at SCN %d", place, wish.Time.Format(time.RFC3339), oldest).
				WithCure("restore the earlier logs with RMAN, or start later")
		}
		s.cursor.After, s.cursor.NotBefore = scn-1, wish.Time.UTC()
	default:
		s.cursor.After = oldest - 1
	}
	first := s.cursor.After + 1
	s.cursor.Reread, s.cursor.Loose, s.cursor.Given = min(all.earliest(threads, first), first), true, true
	s.cursor.Needs = all.needs(s.cursor.Reread, nil)
	if g := all.firstGap(threads, first, nil); g != nil && g.from == first && g.until > first {
		missing := g.stop()
		if s.shipping != nil {
			g.absence = lost
			missing = s.shipping.meet(g, now.SCN)
		}
		return errors.Join(change.Stopf("%sthe start is after SCN %d, and the logs at hand do not go back so far", place, s.cursor.After), missing)
	}
	definitions, since, err := s.readDefinitions(ctx)
	if err != nil {
		return err
	}
	if err := catalog.Check(definitions, s.plan.Selection, &s.plan.Mapping); err != nil {
		return err
	}
	if err := s.warnOfGone(stored, definitions); err != nil {
		return err
	}
	if wish.Kind != grammar.StartTime {
		wish.Time = all.timeAfter(s.cursor.After)
	}
	definitions, err = s.withoutCreatedAfter(ctx, definitions, wish.Time)
	for _, d := range definitions {
		s.catalog.Add(d, since)
	}
	return err
}

// warnOfGone names the tables that the loader had and the database has no more. Today's definitions do not find their changes.
func (s *Source) warnOfGone(stored map[string]json.RawMessage, today []*catalog.Definition) error {
	had, err := catalog.New(s.plan.Selection, nil, "", stored)
	if err != nil {
		return err
	}
	present := map[string]*catalog.Definition{}
	for _, d := range today {
		present[d.FullName()] = d
	}
	for _, table := range had.Tables() {
		was, now := had.Named(table.Owner, table.Name, 0).Definition, present[table.FullName()]
		if now == nil {
			slog.Warn(fmt.Sprintf("%s has been dropped or renamed; neither that nor any change to it after SCN %d is delivered, "+
				"and the target keeps the rows that it has", table.FullName(), s.cursor.After))
		} else if len(was.Objects) > 0 && !slices.Contains(now.Objects, was.Objects[0]) {
			slog.Warn(fmt.Sprintf("%s is another table than the one that was loaded; changes to the earlier one after SCN %d may be missing, "+
				"and the target keeps its rows unless a CREATE TABLE is delivered", table.FullName(), s.cursor.After))
		}
	}
	return nil
}

// before returns the highest first SCN of the logs that began before a time, or 0. Clocks
// give whole seconds, so a log that began at that very time counts only if none did before.
func (all logs) before(t time.Time) uint64 {
	earlier, same := uint64(0), uint64(endless)
	for _, l := range all {
		if l.began.Before(t) {
			earlier = max(earlier, l.first)
		} else if l.began.Equal(t) && l.sequence == 1 {
			same = min(same, l.first)
		}
	}
	if earlier == 0 && same != endless {
		return same
	}
	return earlier
}

// timeAfter returns the earliest time that the logs show to be at or after an SCN, or the zero time.
func (all logs) timeAfter(scn uint64) time.Time {
	var t time.Time
	for _, l := range all {
		if l.first >= scn && (t.IsZero() || l.began.Before(t)) {
			t = l.began
		}
	}
	return t
}
