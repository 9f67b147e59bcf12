package live

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"log/slog"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/session"
)

// Downstream is a Source that mines the logs which the database has shipped to a second one.
// The source still says which logs there are, so one that has not arrived is a gap like any other.
type Downstream struct{ *Source }

// shipping is what a Downstream knows beyond a Source.
type shipping struct {
	// behind says where the last round has stopped short of the source.
	behind string
	// told is the last log of which the log has said that it is overdue.
	told gap
}

// NewDownstream returns the source of a plan's selected tables, whose redo is mined on capture.
func NewDownstream(plan *grammar.Plan, source, capture *session.Database) Downstream {
	s := New(plan, source)
	s.miner, s.shipping = &miner{Link: session.Link{Database: capture, Where: session.Mining}, foreign: true}, &shipping{}
	return Downstream{s}
}

// Open implements change.Source.
func (d Downstream) Open(ctx context.Context, from change.Stored, mode change.OpenMode) (change.Opened, error) {
	opened, err := d.Source.Open(ctx, from, mode)
	if err == nil {
		err = d.refuseTables(change.Misconfigured)
	}
	return opened, err
}

// Next implements change.Source. It stops once a DDL, or a load, has brought a definition which cannot be mined here.
func (d Downstream) Next(ctx context.Context, limit change.Limit) (change.Checkpoint, error) {
	checkpoint, err := d.Source.Next(ctx, limit)
	return checkpoint, cmp.Or(d.refuseTables(change.Stop), err)
}

// Needs returns the SCN through which the logs must have been mined before a table can be read as of the position.
func (d Downstream) Needs(table string) uint64 {
	if len(d.progress.Delivered) > 0 || !d.cursor.NotBefore.IsZero() {
		return d.progress.SCN + 1
	}
	for _, t := range d.catalog.Tables() {
		if t.FullName() == table {
			return d.catalog.Named(t.Owner, t.Name, 0).Since
		}
	}
	return 0
}

// Close implements change.Source. A run that has had all that was shipped says what it has not had.
func (d Downstream) Close() error {
	if d.shipping.behind != "" {
		slog.Warn(d.shipping.behind)
		d.shipping.behind = ""
	}
	return d.Source.Close()
}

// V$FOREIGN_ARCHIVED_LOG may hold the logs of several databases and incarnations, with the same sequences.
const foreignLogs = "SELECT thread#, sequence#, first_change#, next_change#, first_time, blocks * block_size, name, dest_id, status " +
	"FROM v$foreign_archived_log WHERE source_dbid = :1 AND resetlogs_change# = :2 AND resetlogs_id = :3 AND next_change# > :4"

// onMiner returns the source's logs from an SCN on, with the copies that the mining database has in place of the source's.
func (s *Source) onMiner(ctx context.Context, all logs, from uint64, facts session.Facts) (logs, error) {
	if s.shipping == nil {
		return all, nil
	}
	db, err := s.miner.connect(ctx, s.tuning.sessionAge)
	if err != nil {
		return nil, err
	}
	byKey, byHand, forgotten := map[[2]uint32]*log{}, map[*log][]logFile{}, map[*log]bool{}
	for _, l := range all {
		byKey[[2]uint32{uint32(l.thread), l.sequence}] = l
		for _, file := range l.copies {
			l.kept = l.kept || !file.guessed
			if !file.online && slices.ContainsFunc(s.plan.Input.Oracle.Archives, file.isIn) {
				byHand[l] = append(byHand[l], file)
			}
		}
		l.copies = nil
	}
	id := s.progress.Source
	err = db.Query(ctx, foreignLogs, []any{uint64(id.DBID), id.ResetlogsSCN, uint64(id.Resetlogs), from}, func(row []driver.Value) error {
		key, first, next := [2]uint32{uint32(session.Uint(row[0])), uint32(session.Uint(row[1]))}, session.Uint(row[2]), session.Uint(row[3])
		l := byKey[key]
		switch {
		case l == nil:
			l = &log{thread: uint16(key[0]), sequence: key[1], first: first, next: next, began: instant(row[4], facts.HostZone)}
			all, byKey[key], forgotten[l] = append(all, l), l, true
		case forgotten[l] && next > l.next:
			l.next, l.copies = next, nil
		case l.next == endless:
			// It was current when the source was asked. Only the source knows whether this copy is all of it.
			return nil
		}
		// A copy that ends early, as after a broken transfer, lacks the rest of the log.
		if l.arrived = true; first == l.first && next == l.next && session.Text(row[8]) == "A" && session.Text(row[6]) != "" {
			l.bytes = int64(session.Uint(row[5]))
			l.copies = append(l.copies, logFile{name: session.Text(row[6]), dest: int(session.Uint(row[7]))})
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("list the logs on the downstream database: %w", err)
	}
	all.sort()
	// Where the source no longer says how far a log goes, only the begin of the next one shows that a copy is whole.
	for i, l := range all {
		if forgotten[l] && i+1 < len(all) && all[i+1].thread == l.thread && all[i+1].first != l.next {
			l.copies = nil
		}
	}
	// A copy by hand is looked for only where transport has gone on without the log, so a log that is on its way costs no try.
	passed := map[uint16]bool{}
	for _, l := range slices.Backward(all) {
		if passed[l.thread] = passed[l.thread] || l.arrived; passed[l.thread] || s.history != nil {
			l.copies = append(l.copies, byHand[l]...)
		}
		l.copies = slices.DeleteFunc(l.copies, func(f logFile) bool { return s.miner.unreadable[f.name] != 0 })
	}
	return all, nil
}

// judge says why the downstream database lacks a log.
func (g *gap) judge(all logs, threads []thread, history bool) {
	own := all.of(g.thread).where(func(l *log) bool { return l.next > g.from })
	open := slices.ContainsFunc(threads, func(t thread) bool { return t.number == g.thread && t.open })
	switch {
	case len(own) == 0 && open:
		g.absence = current
	case len(own) == 0 || own[0].sequence != g.first || own[0].arrived || !own[0].kept:
		g.absence = lost
	case history || slices.ContainsFunc(own, func(l *log) bool { return l.arrived }):
		g.absence = overtaken
	case own[0].next == endless:
		g.absence = current
	case len(own) > 2:
		g.absence = overdue
	default:
		g.absence = underway
	}
}

// absence is why the downstream database lacks a log. It is 0 where the source does the mining.
type absence uint8

const (
	// current is still being written, and underway has been archived.
	current absence = iota + 1
	underway
	// overdue has not come, though the source has archived the next one too.
	overdue
	// overtaken has not come though a later one has. The source has it, and transport may yet fetch it.
	overtaken
	// lost will not come by itself.
	lost
)

// meet ends the round at a log that is yet to be shipped, and fails at any other.
func (s *shipping) meet(g *gap, goal uint64) error {
	const (
		transport = "look at STATUS, GAP_STATUS and ERROR in the source's V$ARCHIVE_DEST_STATUS"
		byHand    = "copy the log under its own file name to a folder of the downstream's host, and name that with oracle~archive~DIR"
	)
	switch g.absence {
	case lost:
		return doubtful{change.Stopf("%s is needed, but the downstream database has no whole copy that can be read, and none is on its way", g).
			WithCure("if the source lacks it too, restore it there with RMAN: %s\n  then %s; or run without the downstream~ lines until it is passed;"+
				"\n  if it is lost for good, %s", g.restore(), byHand, skipCure)}
	case overtaken:
		return change.Errorf(change.Passing, "%s has not reached the downstream database, though later redo has", g).
			WithCure("transport closes such a gap by itself; %s.\n  If the log is older than the transport, %s", transport, byHand)
	case overdue:
		if s.told != *g {
			s.told = *g
			slog.Warn(fmt.Sprintf("%s is archived, and so is the next log, but neither has reached the downstream database; %s", g, transport))
		}
	}
	cure := "ALTER SYSTEM ARCHIVE LOG CURRENT on the source ships it"
	if g.absence != current {
		cure = "the source has archived it; if it does not arrive, " + transport
	}
	if s.behind = ""; g.from <= goal {
		s.behind = fmt.Sprintf("the run ends before the source's SCN %d: %s is not shipped yet, so a later run delivers its commits; %s", goal, g, cure)
	}
	return nil
}

// verifyOrigin checks what LogMiner has found in the files. A name alone does not show whose log a file holds by now.
func verifyOrigin(ctx context.Context, db *session.Session, w window, source change.Identity) error {
	const query = "SELECT thread_id, thread_sqn, db_id, reset_scn, low_scn, next_scn FROM v$logmnr_logs WHERE status <> 4"
	missing := w.mined
	err := db.Query(ctx, query, nil, func(row []driver.Value) error {
		if session.Uint(row[2]) == uint64(source.DBID) && session.Uint(row[3]) == source.ResetlogsSCN {
			missing = missing.where(func(l *log) bool {
				return uint64(l.thread) != session.Uint(row[0]) || uint64(l.sequence) != session.Uint(row[1]) ||
					l.first != session.Uint(row[4]) || l.next != session.Uint(row[5])
			})
		}
		return nil
	})
	if err != nil || len(missing) == 0 {
		return err
	}
	l := missing[0]
	return change.Stopf("%s on the downstream database does not hold thread %d, sequence %d of %s (DBID %d, RESETLOGS at SCN %d) from SCN %d to %d",
		l.copies[0].name, l.thread, l.sequence, source.Name, source.DBID, source.ResetlogsSCN, l.first, l.next-1).
		WithCure("copy that log there again from the source; give each source a folder of its own, with %%t, %%s and %%r in the file names")
}
