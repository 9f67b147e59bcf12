package main

import (
	"slices"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
)

// holder is a place that keeps messages.
type holder interface {
	lines() []string
	// streams returns the messages of each part that has an order of its own.
	streams() [][]expect.Message
}

// messageTarget is a target that an operator can read, to learn where to go on.
type messageTarget interface {
	holder
	// excuse lets those of its present messages come again that are committed after an SCN.
	excuse(present [][]expect.Message, scn uint64)
	// checkThrough is check for a target that need only be complete through an SCN.
	checkThrough(scn uint64) error
}

// messages makes a target of a holder.
type messages struct {
	holder
	r       *round
	repeats promise
	excuses []excuse
}

// excuse is for the commits after an SCN, among so many of the first messages of each stream.
type excuse struct {
	scn     uint64
	lengths []int
}

func (m *messages) excuse(present [][]expect.Message, scn uint64) {
	e := excuse{scn: scn}
	for _, stream := range present {
		e.lengths = append(e.lengths, len(stream))
	}
	m.excuses = append(m.excuses, e)
}

func (m *messages) check() error { return m.checkThrough(everything) }

func (m *messages) checkThrough(scn uint64) error {
	streams := m.streams()
	for i, stream := range streams {
		streams[i] = nil
		for n, message := range stream {
			excused := slices.ContainsFunc(m.excuses, func(e excuse) bool { return n < e.lengths[i] && message.CommitSCN > e.scn })
			if !excused && m.r.counts(message) {
				streams[i] = append(streams[i], message)
			}
		}
	}
	return compare(streams, m.r.wanted(), m.repeats, scn)
}

// wanted returns the messages of the whole workload, without ids.
func (r *round) wanted() (want []expect.Message) {
	for _, c := range r.work.changes() {
		m := expect.Message{Op: "ddl", Table: c.Table.Name, XID: c.XID.String(), CommitSCN: c.CommitSCN, Seq: c.Seq}
		if c.Op == model.Truncate {
			m.Op = "truncate"
		} else if !c.Op.IsDDL() {
			m = expect.Of(c)
		}
		if r.counts(m) {
			want = append(want, m)
		}
	}
	return want
}

func (r *round) counts(m expect.Message) bool { return !isStatement(m) || r.wantsCreate(m.Table) }

// wantsCreate reports whether a table's DDL is sure to be delivered.
func (r *round) wantsCreate(table string) bool { return !r.hidesCreates() || !r.work.created(table) }

// hidesCreates is for saved rows, which take the DDL before a new table's first change for its definition.
func (r *round) hidesCreates() bool { return r.from.name == savedSource().name }

func (r *round) parse(text []byte) expect.Message {
	m, err := expect.Parse(text)
	r.must(err)
	return m
}
