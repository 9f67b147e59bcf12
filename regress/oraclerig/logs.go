package oraclerig

import (
	"fmt"
	"slices"
	"time"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig/tns"
)

const (
	// Groups is the number of online logs in each thread's ring.
	Groups = 3
	// copies is the number of members in a group, and of archive destinations.
	copies   = 2
	logBytes = 200 << 20
)

type incarnation struct {
	number int
	scn    uint64
	time   string
}

// redoLog covers the SCNs from first up to, but not including, next, which is 0 while it is current.
type redoLog struct {
	id, incarnation, thread, sequence int
	first, next                       uint64
	origin                            origin
	previous                          *redoLog
	began                             time.Time
	// rows counts towards Options.LogRows, and addresses the redo records.
	rows, addresses int
	deleted         [copies]bool
}

type thread struct {
	current *redoLog
	online  [Groups]*redoLog
	// highest is the highest SCN written, by which threads are merged.
	highest uint64
}

// logFile is a copy of a log.
type logFile struct {
	path string
	log  *redoLog
}

func (l *redoLog) group() int { return (l.thread-1)*Groups + (l.sequence-1)%Groups + 1 }

func memberPath(group, member int) string {
	return fmt.Sprintf("/u0%d/oradata/redo%02d.log", member+1, group)
}

func (l *redoLog) archivePath(destination int) string {
	return fmt.Sprintf("/arch%d/%d_%d_%d.arc", destination+1, l.thread, l.sequence, l.incarnation)
}

// Switch archives a thread's current log and begins the next, just after CURRENT_SCN.
// Threads and sequences count from 1.
func (s *Server) Switch(thread int) { s.change(func() { s.switchLog(s.threads[thread-1]) }) }

// Sequence returns that of a thread's current log.
func (s *Server) Sequence(thread int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.threads[thread-1].current.sequence
}

// DeleteLog removes both archived copies of a log, and V$ARCHIVED_LOG does not notice.
func (s *Server) DeleteLog(thread, sequence int) {
	s.change(func() { s.archived(thread, sequence).deleted = [copies]bool{true, true} })
}

// DeleteCopy is DeleteLog for the destination 1 or 2 alone.
func (s *Server) DeleteCopy(thread, sequence, destination int) {
	s.change(func() { s.archived(thread, sequence).deleted[destination-1] = true })
}

// PurgeLog removes both archived copies as RMAN does: V$ARCHIVED_LOG shows them as deleted.
func (s *Server) PurgeLog(thread, sequence int) {
	s.change(func() {
		l := s.archived(thread, sequence)
		l.deleted = [copies]bool{true, true}
		s.store.exec(`UPDATE V$ARCHIVED_LOG SET NAME = NULL, STATUS = 'D', DELETED = 'YES' WHERE RECID IN (?, ?)`, l.id*copies, l.id*copies+1)
	})
}

// RestoreLog brings back both archived copies.
func (s *Server) RestoreLog(thread, sequence int) {
	s.change(func() {
		l := s.archived(thread, sequence)
		l.deleted = [copies]bool{}
		for i := range copies {
			s.store.exec(`UPDATE V$ARCHIVED_LOG SET NAME = ?, STATUS = 'A', DELETED = 'NO' WHERE RECID = ?`, l.archivePath(i), l.id*copies+i)
		}
	})
}

// Failover opens a new incarnation that holds what was committed up to an SCN. Sessions
// are cut, open transactions lost, and sequences restart. CURRENT_SCN becomes scn + 1.
func (s *Server) Failover(scn uint64) {
	s.change(func() {
		for _, t := range s.threads {
			if t.current.first <= scn {
				s.archive(t.current, scn+1)
			}
		}
		clear(s.open)
		s.scn = scn + 1
		s.moments = slices.DeleteFunc(s.moments, func(m moment) bool { return m.scn > scn })
		s.store.exec("DELETE FROM V$TRANSACTION")
		if !s.options.MinesOldIncarnations {
			s.records = nil
			s.store.exec("DELETE FROM " + contentsView)
		}
		s.rebuildTables(scn)
		s.resetLogs(scn + 1)
	})
}

func (s *Server) archived(thread, sequence int) *redoLog {
	for _, l := range s.logs {
		if l.incarnation == s.incarnation.number && l.thread == thread && l.sequence == sequence && l.next != 0 {
			return l
		}
	}
	panic(fmt.Sprintf("oraclerig: thread %d has no archived log %d", thread, sequence))
}

// resetLogs begins an incarnation, whose first logs begin at CURRENT_SCN.
func (s *Server) resetLogs(scn uint64) {
	prior := s.incarnation
	// Two incarnations never share their time, even if no event lies between them.
	now := incarnation{prior.number + 1, scn, s.date(s.now.Add(time.Duration(prior.number) * time.Second))}
	s.incarnation, s.threads = now, nil
	s.store.exec(`UPDATE V$DATABASE SET "RESETLOGS_CHANGE#" = ?, RESETLOGS_TIME = ?, "PRIOR_RESETLOGS_CHANGE#" = ?, PRIOR_RESETLOGS_TIME = ?, "ACTIVATION#" = ?`,
		now.scn, now.time, prior.scn, prior.time, DBID+now.number)
	s.store.exec(`UPDATE V$DATABASE_INCARNATION SET STATUS = 'PARENT'`)
	s.store.insert("V$DATABASE_INCARNATION", fields{"INCARNATION#": now.number, "RESETLOGS_CHANGE#": now.scn, "RESETLOGS_TIME": now.time,
		"PRIOR_RESETLOGS_CHANGE#": prior.scn, "PRIOR_RESETLOGS_TIME": prior.time, "STATUS": "CURRENT",
		"RESETLOGS_ID": now.number, "PRIOR_INCARNATION#": prior.number})
	for _, name := range []string{"V$THREAD", "V$LOG", "V$LOGFILE"} {
		s.store.exec("DELETE FROM " + name)
	}
	for number := 1; number <= s.options.Threads; number++ {
		s.store.insert("V$THREAD", fields{"THREAD#": number, "STATUS": "OPEN", "ENABLED": "PUBLIC", "GROUPS": Groups,
			"INSTANCE": fmt.Sprint(Name, number), "ENABLE_CHANGE#": scn, "ENABLE_TIME": now.time, "DISABLE_CHANGE#": 0, "OPEN_TIME": now.time})
		for group := (number-1)*Groups + 1; group <= number*Groups; group++ {
			s.store.insert("V$LOG", fields{"GROUP#": group, "THREAD#": number, "SEQUENCE#": 0, "BYTES": logBytes, "BLOCKSIZE": 512,
				"MEMBERS": copies, "ARCHIVED": "YES", "STATUS": "UNUSED", "FIRST_CHANGE#": 0, "NEXT_CHANGE#": 0})
			for member := range copies {
				s.store.insert("V$LOGFILE", fields{"GROUP#": group, "TYPE": "ONLINE", "MEMBER": memberPath(group, member)})
			}
		}
		t := &thread{}
		s.threads = append(s.threads, t)
		s.beginLog(t, &redoLog{thread: number, sequence: 1, first: s.scn})
	}
}

func (s *Server) beginLog(t *thread, l *redoLog) {
	l.id, l.incarnation, l.began = len(s.logs)+1, s.incarnation.number, s.now
	l.origin = origin{s.options.Name, s.options.DBID, s.incarnation.scn}
	s.logs, t.current, t.online[(l.sequence-1)%Groups] = append(s.logs, l), l, l
	s.store.exec(`UPDATE V$LOG SET "SEQUENCE#" = ?, ARCHIVED = 'NO', STATUS = 'CURRENT', "FIRST_CHANGE#" = ?, FIRST_TIME = ?,
		"NEXT_CHANGE#" = ?, NEXT_TIME = NULL WHERE "GROUP#" = ?`, l.sequence, l.first, s.date(l.began), s.nextChange(l), l.group())
	s.store.exec(`UPDATE V$THREAD SET "CURRENT_GROUP#" = ?1, "SEQUENCE#" = ?2, "LAST_REDO_SEQUENCE#" = ?2, "CHECKPOINT_CHANGE#" = ?3,
		CHECKPOINT_TIME = ?4 WHERE "THREAD#" = ?5`, l.group(), l.sequence, l.first, s.date(l.began), l.thread)
}

func (s *Server) switchLog(t *thread) {
	s.flushThread(t)
	old := t.current
	s.archive(old, s.scn+1)
	s.beginLog(t, &redoLog{thread: old.thread, sequence: old.sequence + 1, first: old.next, previous: old})
}

func (s *Server) archive(l *redoLog, next uint64) {
	l.next = next
	now := s.date(s.now)
	s.store.exec(`UPDATE V$LOG SET ARCHIVED = 'YES', STATUS = 'INACTIVE', "NEXT_CHANGE#" = ?, NEXT_TIME = ? WHERE "GROUP#" = ?`, next, now, l.group())
	for i := range copies {
		s.store.insert("V$ARCHIVED_LOG", fields{"RECID": l.id*copies + i, "NAME": l.archivePath(i), "DEST_ID": i + 1, "THREAD#": l.thread,
			"SEQUENCE#": l.sequence, "RESETLOGS_CHANGE#": s.incarnation.scn, "RESETLOGS_TIME": s.incarnation.time, "RESETLOGS_ID": l.incarnation,
			"FIRST_CHANGE#": l.first, "FIRST_TIME": s.date(l.began), "NEXT_CHANGE#": next, "NEXT_TIME": now, "COMPLETION_TIME": now,
			"BLOCKS": l.addresses/recordsPerBlock + 2, "BLOCK_SIZE": 512, "STANDBY_DEST": "NO", "ARCHIVED": "YES", "APPLIED": "NO",
			"DELETED": "NO", "STATUS": "A", "DICTIONARY_BEGIN": "NO", "DICTIONARY_END": "NO"})
	}
}

// nextChange returns NEXT_CHANGE#, which for the current log is the highest SCN that the release knows.
func (s *Server) nextChange(l *redoLog) any {
	switch {
	case l.next != 0:
		return l.next
	case s.options.Version < 12:
		return 1<<48 - 1
	}
	highest, _ := model.Number("18446744073709551615") // a valid number
	return tag(tns.Number, highest.Stored)
}

func (s *Server) lastSCN(l *redoLog) uint64 {
	if l.next == 0 {
		return s.scn
	}
	return l.next - 1
}

// file returns what a path holds now.
func (s *Server) file(path string) (logFile, bool) {
	if l := s.foreign.files[path]; l != nil {
		return logFile{path, l}, true
	}
	for _, l := range slices.Backward(s.logs) {
		online := s.threads[l.thread-1].online[(l.sequence-1)%Groups] == l
		for i := range copies {
			if online && path == memberPath(l.group(), i) || l.next != 0 && !l.deleted[i] && path == l.archivePath(i) {
				return logFile{path, l}, true
			}
		}
	}
	return logFile{}, false
}

// filesFrom returns the files that Oracle picks for mining inside a PDB.
func (s *Server) filesFrom(scn uint64) []logFile {
	var files []logFile
	for _, l := range s.logs {
		kept := slices.Index(l.deleted[:], false)
		switch {
		case l.incarnation != s.incarnation.number:
		case l.next == 0:
			files = append(files, logFile{memberPath(l.group(), 0), l})
		case l.next > scn && kept >= 0:
			files = append(files, logFile{l.archivePath(kept), l})
		}
	}
	return files
}
