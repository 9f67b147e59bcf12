package oraclerig

import (
	"cmp"
	"fmt"
)

// The identity of a downstream database, unless its Options give another.
const (
	DownstreamName = "MINE"
	DownstreamDBID = 1_800_000_002

	shippingDestination = copies + 1
)

// StartDownstream opens a second database that receives this one's redo: into standby logs as
// it is written, or else as whole logs. Version, User, Password and being a CDB default to the
// source's; Threads is the count of its own instances. The source's ControlLines then name it.
// The caller closes both.
func (s *Server) StartDownstream(o Options, realTime bool) (*Server, error) {
	o.Name, o.DBID, o.Version = cmp.Or(o.Name, DownstreamName), cmp.Or(o.DBID, DownstreamDBID), cmp.Or(o.Version, s.options.Version)
	o.User, o.Password, o.Zone = cmp.Or(o.User, s.User()), cmp.Or(o.Password, s.Password()), cmp.Or(o.Zone, s.options.Zone)
	if s.options.PDB != "" {
		o.PDB = cmp.Or(o.PDB, "IDLEPDB")
	}
	d, err := Start(o)
	if err != nil {
		return nil, err
	}
	d.change(func() {
		d.source, d.realTime, d.received = s, realTime, map[*redoLog]bool{}
		for i := 0; realTime && i < s.options.Threads*(Groups+1); i++ {
			d.store.insert("V$STANDBY_LOG", fields{"GROUP#": 100 + i, "DBID": "UNASSIGNED", "THREAD#": i/(Groups+1) + 1, "SEQUENCE#": 0,
				"BYTES": logBytes, "BLOCKSIZE": 512, "ARCHIVED": "YES", "STATUS": "UNASSIGNED"})
		}
	})
	s.change(func() {
		s.downstream = d
		s.store.insert("V$ARCHIVE_DEST_STATUS", fields{"DEST_ID": shippingDestination, "DEST_NAME": fmt.Sprint("LOG_ARCHIVE_DEST_", shippingDestination),
			"STATUS": "VALID", "TYPE": "DOWNSTREAM", "DESTINATION": d.options.Name, "DB_UNIQUE_NAME": d.options.Name, "GAP_STATUS": "NO GAP"})
	})
	return d, nil
}

// HoldRedo stops the shipping of this source's redo, or lets it go on and fill the gap.
func (s *Server) HoldRedo(held bool) { s.change(func() { s.held = held }) }

// ship brings the downstream's views up to date. The source's lock is held, and is always taken first.
func (s *Server) ship() {
	d := s.downstream
	if d == nil || s.held {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return
	}
	d.now = s.now
	for _, l := range s.logs {
		if l.next != 0 && !d.received[l] {
			d.received[l] = true
			d.receive(l)
		}
	}
	if !d.realTime {
		return
	}
	for i, t := range s.threads {
		d.store.exec(`UPDATE V$STANDBY_LOG SET DBID = ?, "SEQUENCE#" = ?, STATUS = 'ACTIVE', "FIRST_CHANGE#" = ?, FIRST_TIME = ?, "LAST_CHANGE#" = ?, LAST_TIME = ?
			WHERE "GROUP#" = ?`, fmt.Sprint(s.options.DBID), t.current.sequence, t.current.first, s.date(t.current.began), s.scn, s.date(s.now), 100+i*(Groups+1))
	}
}

// receive lists a whole log of the source, and registers it with the capture process if there is one.
func (s *Server) receive(l *redoLog) {
	source := s.source
	name := fmt.Sprintf("/foreign/%d_%d_%d.arc", l.thread, l.sequence, l.incarnation)
	s.keepFile(source, l, name)
	began, ended := source.date(l.began), source.date(source.now)
	s.store.insert("V$FOREIGN_ARCHIVED_LOG", fields{"RECID": l.id, "NAME": name, "DEST_ID": 2, "THREAD#": l.thread, "SEQUENCE#": l.sequence,
		"RESETLOGS_CHANGE#": l.origin.resetSCN, "RESETLOGS_TIME": source.incarnation.time, "RESETLOGS_ID": l.incarnation,
		"FIRST_CHANGE#": l.first, "FIRST_TIME": began, "NEXT_CHANGE#": l.next, "NEXT_TIME": ended, "COMPLETION_TIME": ended,
		"BLOCKS": l.addresses/recordsPerBlock + 2, "BLOCK_SIZE": 512, "ARCHIVED": "YES", "DELETED": "NO", "STATUS": "A",
		"DICTIONARY_BEGIN": "NO", "DICTIONARY_END": "NO", "SOURCE_DBID": source.options.DBID})
	if s.outbound {
		s.store.insert("DBA_REGISTERED_ARCHIVED_LOG", fields{"CONSUMER_NAME": Capture, "THREAD#": l.thread, "SEQUENCE#": l.sequence, "NAME": name,
			"FIRST_SCN": l.first, "NEXT_SCN": l.next, "FIRST_TIME": began, "NEXT_TIME": ended, "RESETLOGS_CHANGE#": source.incarnation.scn})
	}
}
