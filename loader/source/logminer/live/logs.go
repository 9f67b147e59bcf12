package live

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/oracle/session"
)

const endless = math.MaxUint64

// log is one sequence of one thread. It holds the SCNs from first up to, but not including, next.
type log struct {
	thread      uint16
	sequence    uint32
	first, next uint64
	began       time.Time
	bytes       int64
	// copies are the files that may hold it, the best first. A deleted log has none.
	copies []logFile
	// With a downstream, kept says that the source has a copy, and arrived that the downstream lists one, good or not.
	kept, arrived bool
}

type logFile struct {
	name   string
	dest   int
	online bool
	// guessed says that no view lists the file.
	guessed bool
}

// logs are sorted by thread and sequence.
type logs []*log

// The two views are read in one statement, so that a switch is unlikely to fall between them.
const (
	archivedLogs = "SELECT 'ARCHIVED', a.thread#, a.sequence#, a.first_change#, a.next_change#, a.first_time, a.blocks * a.block_size, " +
		"a.name, a.dest_id, a.status FROM v$archived_log a " +
		"WHERE a.resetlogs_change# = :1 AND a.resetlogs_id = :2 AND a.standby_dest = 'NO' AND a.next_change# > :3"
	onlineLogs = " UNION ALL SELECT l.status, l.thread#, l.sequence#, l.first_change#, CASE WHEN l.status <> 'CURRENT' THEN l.next_change# END, " +
		"l.first_time, l.bytes, f.member, 0, 'A' FROM v$log l JOIN v$logfile f ON f.group# = l.group# " +
		"WHERE f.status IS NULL AND l.status IN ('CURRENT', 'ACTIVE', 'INACTIVE') AND (l.status = 'CURRENT' OR l.next_change# > :4)"
)

// listLogs returns the logs of the position's incarnation that end after an SCN.
func (s *Source) listLogs(ctx context.Context, db *session.Session, from uint64, online bool) (logs, error) {
	query, args := archivedLogs, []any{s.progress.Source.ResetlogsSCN, uint64(s.progress.Source.Resetlogs), from}
	if online {
		query, args = query+onlineLogs, append(args, from)
	}
	var all logs
	byKey := map[[2]uint32]*log{}
	err := db.Query(ctx, query, args, func(row []driver.Value) error {
		state, key := session.Text(row[0]), [2]uint32{uint32(session.Uint(row[1])), uint32(session.Uint(row[2]))}
		l := byKey[key]
		if l == nil {
			l = &log{
				thread: uint16(key[0]), sequence: key[1], first: session.Uint(row[3]), next: session.Uint(row[4]),
				began: instant(row[5], db.Facts().HostZone), bytes: int64(session.Uint(row[6])),
			}
			all, byKey[key] = append(all, l), l
		}
		if state == "CURRENT" {
			l.next = endless
		}
		if name := session.Text(row[7]); name != "" {
			file := logFile{name: name, dest: int(session.Uint(row[8])), online: state != "ARCHIVED"}
			if session.Text(row[9]) == "A" {
				l.copies = append(l.copies, file)
			}
			l.copies = append(l.copies, elsewhere(file, s.plan.Input.Oracle.Archives)...)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("list the redo logs: %w", err)
	}
	all.sort()
	for _, l := range all {
		l.copies = slices.DeleteFunc(l.copies, func(f logFile) bool { return s.home.unreadable[f.name] != 0 })
		slices.SortStableFunc(l.copies, func(a, b logFile) int {
			return cmp.Compare(l.rank(a, s.plan.Input.Oracle.Archives), l.rank(b, s.plan.Input.Oracle.Archives))
		})
	}
	return all, nil
}

func (all logs) sort() {
	slices.SortFunc(all, func(a, b *log) int {
		return cmp.Or(cmp.Compare(a.thread, b.thread), cmp.Compare(a.sequence, b.sequence))
	})
}

// folder returns an oracle~archive folder with its closing separator. The host may not be of our kind.
func folder(dir string) string {
	if strings.Contains(dir, `\`) {
		return strings.TrimSuffix(dir, `\`) + `\`
	}
	return strings.TrimSuffix(dir, "/") + "/"
}

// elsewhere returns where an archived log would be had it been copied to the oracle~archive folders.
func elsewhere(file logFile, archives []grammar.Archive) []logFile {
	var copies []logFile
	for _, archive := range archives {
		if archive.Dir != "" && !file.online && !strings.HasPrefix(file.name, folder(archive.Dir)) {
			copies = append(copies, logFile{name: folder(archive.Dir) + file.name[strings.LastIndexAny(file.name, `/\`)+1:], guessed: true})
		}
	}
	return copies
}

func (f logFile) isIn(archive grammar.Archive) bool {
	return archive.Dir != "" && strings.HasPrefix(f.name, folder(archive.Dir))
}

// rank puts archived copies first, as no switch can overwrite them; but only the online copy of a current log is whole.
func (l *log) rank(file logFile, archives []grammar.Archive) int {
	switch {
	case file.online && l.next == endless:
		return -1
	case file.online:
		return len(archives) + 1
	}
	for i, archive := range archives {
		if archive.Dir == "" && archive.DestID == file.dest || file.isIn(archive) {
			return i
		}
	}
	return len(archives)
}

func (all logs) where(keep func(*log) bool) logs {
	return slices.DeleteFunc(slices.Clone(all), func(l *log) bool { return !keep(l) })
}

func (all logs) of(thread uint16) logs {
	return all.where(func(l *log) bool { return l.thread == thread })
}

// floor returns the lowest first SCN of the logs that hold an SCN. A row that
// reaches a log after one with that SCN is not below it.
func (all logs) floor(scn uint64) uint64 {
	floor := scn
	for _, l := range all {
		if l.first <= scn && scn < l.next {
			floor = min(floor, l.first)
		}
	}
	return floor
}

// needs returns each thread's first sequence that is needed to mine from an SCN, where that is
// certain: a log that begins later may follow a missing one. before is the answer for an earlier SCN.
func (all logs) needs(scn uint64, before map[uint16]uint32) map[uint16]uint32 {
	needs := map[uint16]uint32{}
	for _, l := range all {
		switch {
		case l.next <= scn:
			needs[l.thread] = l.sequence + 1
		case l.first <= scn:
			needs[l.thread] = l.sequence
		case needs[l.thread] == 0 && before[l.thread] != 0:
			needs[l.thread] = before[l.thread]
		}
	}
	return needs
}

// cut returns the end of a step that takes on about this many bytes of redo after an SCN.
func (all logs) cut(after uint64, bytes int64) uint64 {
	const mostLogs = 100
	ahead := all.where(func(l *log) bool { return l.next > after+1 })
	slices.SortFunc(ahead, func(a, b *log) int { return cmp.Compare(a.next, b.next) })
	for i, l := range ahead {
		if bytes -= l.bytes; bytes <= 0 || i+1 == mostLogs {
			return l.next - 1
		}
	}
	return endless
}
