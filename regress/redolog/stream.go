package redolog

import (
	"fmt"
	"math"
	"time"
)

// stream puts records into groups, and groups into logs.
type stream struct {
	*layout
	dir  string
	log  *logFile
	logs []Log
	// switches counts the requests that wait for the SCN to move on.
	switches int

	group group
	// groupLimit is the size at which the present group is written.
	groupLimit int
	// scn, sub and now are those of the last record, or scn and now of the one being built.
	scn uint64
	sub int
	now time.Time
	// from is where the body of the record being built starts.
	from int
	// err is the first failure. Nothing reaches a file after it.
	err error
}

func (s *stream) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// advance moves to the SCN and time of the next event. A group has one time, and
// the records of one SCN lie in one log.
func (s *stream) advance(scn uint64, now time.Time) {
	switch {
	case scn < max(s.scn, s.FirstSCN, s.ResetlogsSCN):
		s.fail(fmt.Errorf("the logs have already reached SCN %d", max(s.scn, s.FirstSCN, s.ResetlogsSCN)))
	case scn >= 1<<47:
		s.fail(fmt.Errorf("an SCN must be below 2^47"))
	case now.Year() < 1989 || now.Year() > 2105:
		s.fail(fmt.Errorf("the year must be from 1989 to 2105, not %d", now.Year()))
	}
	if now.Unix() != s.now.Unix() || len(s.group.bodies) >= s.groupLimit {
		s.flush()
	}
	if s.log == nil {
		s.now = now
		if s.FirstSCN == 0 {
			s.FirstSCN = scn - min(scn, uint64(s.switches))
		}
		s.open(s.Sequence, s.FirstSCN)
	}
	if s.err == nil && scn > s.scn {
		if s.switches == 0 && s.log.Size+int64(len(s.group.bodies)) >= s.LogSize && s.sub > 0 {
			s.switches = 1
		}
		for ; s.switches > 0 && s.err == nil && scn > s.scn; s.switches-- {
			s.switchLog()
		}
		if scn > s.scn {
			s.scn, s.sub = scn, 0
		}
	}
	s.now = now
}

func (s *stream) open(sequence uint32, scn uint64) {
	if s.err == nil {
		s.log, s.err = createLog(s.layout, s.dir, sequence, scn, s.now)
		s.scn, s.sub = scn, 0
	}
}

func (s *stream) switchLog() {
	sequence := s.log.Sequence
	s.finishLog()
	s.open(sequence+1, s.scn+1)
}

func (s *stream) finishLog() {
	if s.sub == 0 {
		s.emptyRecord() // even an idle database logs something
	}
	s.flush()
	if s.err != nil {
		return
	}
	s.err = s.log.finish(s.scn+1, s.now)
	s.logs, s.log = append(s.logs, s.log.Log), nil
}

// close finishes the last log. The first waiting switch asks for no more than that.
func (s *stream) close() {
	for ; s.switches > 1 && s.log != nil && s.err == nil; s.switches-- {
		s.switchLog()
	}
	if s.log != nil {
		s.finishLog()
	}
	if s.log != nil {
		_ = s.log.file.Close() // the failure that left it open is the one to report
		s.log = nil
	}
}

// endRecord makes a record of what was added to the group since the last one.
func (s *stream) endRecord(valid byte, container uint16) {
	to := len(s.group.bodies)
	if s.sub++; s.sub > math.MaxUint16 {
		s.fail(fmt.Errorf("more than %d records share the SCN", math.MaxUint16))
	}
	if to-s.from+groupHeader >= 1<<20 {
		s.fail(fmt.Errorf("a record of %d bytes is beyond the limit of 1 MiB", to-s.from))
	}
	s.group.records = append(s.group.records,
		record{scn: s.scn, sub: uint16(s.sub), valid: valid, container: container, from: s.from, to: to})
	s.group.time, s.from = s.now, to
}

// emptyRecord adds a record without vectors, whose body must not be parsed.
func (s *stream) emptyRecord() {
	s.grow(&s.group.bodies, 76)
	s.endRecord(hasCommitSCN, min(s.Container, 1))
}

func (s *stream) flush() {
	if len(s.group.records) > 0 && s.err == nil {
		s.err = s.log.add(&s.group)
	}
	s.group.records, s.group.bodies, s.from = s.group.records[:0], s.group.bodies[:0], 0
	s.groupLimit = 1 + s.dice.IntN(s.GroupSize)>>s.dice.IntN(3)
}
