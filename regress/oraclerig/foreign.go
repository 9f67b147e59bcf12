package oraclerig

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/regress/mined"
)

const (
	// firstForeign is above the ids of a database's own logs.
	firstForeign = 1 << 20
	// placesPerOrigin parts the rows of different databases and incarnations in the view.
	placesPerOrigin = 1 << 48
)

// origin is the database and incarnation that wrote a log.
type origin struct {
	name     string
	dbid     int
	resetSCN uint64
}

// foreign is the logs of other databases on this one's host.
type foreign struct {
	files   map[string]*redoLog
	copies  map[*redoLog]*redoLog
	origins []origin
}

// CopyLog puts an archived log at a path on another database's host, over what is there. No view lists it.
func (s *Server) CopyLog(thread, sequence int, to *Server, path string) {
	s.change(func() { to.change(func() { to.keepFile(s, s.archived(thread, sequence), path) }) })
}

// RemoveFile deletes another database's log, and V$FOREIGN_ARCHIVED_LOG does not notice.
func (s *Server) RemoveFile(path string) { s.change(func() { delete(s.foreign.files, path) }) }

// CutFile makes another database's log end one SCN early, in the file and in V$FOREIGN_ARCHIVED_LOG.
func (s *Server) CutFile(path string) {
	s.change(func() {
		short := *s.foreign.files[path]
		short.next--
		s.foreign.files[path] = &short
		s.store.exec(`UPDATE V$FOREIGN_ARCHIVED_LOG SET "NEXT_CHANGE#" = ? WHERE NAME = ?`, short.next, path)
	})
}

// keepFile makes a log of the source minable here. Both locks are held.
func (s *Server) keepFile(source *Server, l *redoLog, path string) {
	f := &s.foreign
	if f.files == nil {
		f.files, f.copies = map[string]*redoLog{}, map[*redoLog]*redoLog{}
	}
	if f.files[path] = f.copies[l]; f.copies[l] != nil {
		return
	}
	copied := *l
	copied.id = firstForeign + len(f.copies)
	f.files[path], f.copies[l] = &copied, &copied
	if !slices.Contains(f.origins, l.origin) {
		f.origins = append(f.origins, l.origin)
	}
	for _, r := range source.records {
		if r.log == l.id {
			place := r.place + (1+slices.Index(f.origins, l.origin))*placesPerOrigin
			s.insertRow(&record{Row: r.nameless(), container: r.container, version: r.version, place: place, log: copied.id, merge: r.merge}, source)
		}
	}
}

// nameless returns the row as LogMiner shows it with no dictionary. Where the manuals do not
// say that something is known then, it is not: the table of a DDL, a user, and whose a LOB is.
func (r *record) nameless() mined.Row {
	row := r.Row
	if r.Raw != nil {
		row = *r.Raw
	}
	row.Thread, row.Sequence, row.Block, row.Offset, row.Raw, row.User = r.Thread, r.Sequence, r.Block, r.Offset, nil, "UNKNOWN"
	switch row.Code {
	case mined.CodeInsert, mined.CodeUpdate, mined.CodeDelete, mined.CodeUnsupported:
		name := fmt.Sprint("OBJ# ", row.Object)
		row.SQL = strings.Replace(row.SQL, `"`+row.Owner+`"."`+row.Table+`"`, `"UNKNOWN"."`+name+`"`, 1)
		row.Owner, row.Table = "UNKNOWN", name
	case mined.CodeDDL:
		row.Owner, row.Table = "", ""
	case mined.CodeStart, mined.CodeCommit, mined.CodeRollback:
	default:
		row.Code, row.Operation, row.Owner, row.Table, row.SQL, row.Object = mined.CodeInternal, "INTERNAL", "", "", "", 0
	}
	return row
}
