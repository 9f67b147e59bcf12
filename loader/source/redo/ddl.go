package redo

import (
	"cmp"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/ddl"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

// definitions follows what transactions do to the dictionary. All of it takes effect at their commits.
type definitions struct {
	open map[*assemble.Transaction]*redefinition
	// unclaimed are new objects that the DDL of a transaction which is still open may turn out to have made.
	unclaimed []object
	// redefined says that DDL has committed, and ends the checkpoint. rows are what the target gets of it.
	redefined bool
	rows      change.List
}

// redefinition is one open transaction's share.
type redefinition struct {
	container  uint16
	statements []*statement
	// unfinished is a statement of which parts are still to come. Its Text grows in joined.
	unfinished *statement
	joined     strings.Builder
	objectChanges
}

// statement is DDL that may bear on a selected table.
type statement struct {
	opcode.Statement
	parsed  ddl.Statement
	object  uint32
	scn     uint64
	address change.Address
}

// table returns the owner and the name of the table that it is about.
func (s *statement) table() (owner, name string) {
	return cmp.Or(s.parsed.Owner, s.Owner, s.Schema), cmp.Or(s.parsed.Name, s.Name)
}

func (s *statement) does(test func(ddl.Change) bool) bool {
	return slices.ContainsFunc(s.parsed.Changes, test)
}

func renames(c ddl.Change) bool { return c.Action == ddl.RenameTable }

func exchanges(c ddl.Change) bool { return c.Other.Table != "" }

// redefinition returns that of the event's transaction, opening both if they are new.
func (f *follower) redefinition(e *opcode.Event) (*redefinition, error) {
	t, err := f.transaction(e, true)
	if err != nil {
		return nil, err
	}
	if f.defining.open == nil {
		f.defining.open = map[*assemble.Transaction]*redefinition{}
	}
	if f.defining.open[t] == nil {
		f.defining.open[t] = &redefinition{container: e.Container}
	}
	return f.defining.open[t], nil
}

// ddl keeps a statement until its transaction ends.
func (f *follower) ddl(e *opcode.Event) error {
	if _, err := f.tables.find(e); err != nil || !f.tables.inContainer(e) {
		return err
	}
	s, err := f.join(e)
	if s == nil {
		return err
	}
	readable := true
	for _, text := range []*string{&s.Text, &s.Owner, &s.Name, &s.Schema} {
		decoded, err := decode.AppendText(nil, f.tables.charset, []byte(*text))
		if *text = strings.ToValidUTF8(*text, "?"); err == nil {
			*text = string(decoded)
		}
		readable = readable && err == nil
	}
	if s.parsed = ddl.ParseOne(s.Text); f.pastStart() {
		catalog.WarnOfCascade(s.parsed, f.at.SCN)
	}
	if !f.concerns(s) {
		return nil
	}
	if !readable {
		s.parsed.Err = &ddl.Error{Cause: "it is not text in the database's character set"}
	}
	r, err := f.redefinition(e)
	if err == nil {
		r.statements, f.tables.unsure = append(r.statements, s), true
	}
	return err
}

// longestDDL is the most bytes of one statement.
const longestDDL = 64 << 20

// join returns a statement once it has all its parts.
func (f *follower) join(e *opcode.Event) (*statement, error) {
	part := e.Statement()
	if part.Part == 1 {
		s := &statement{Statement: part, scn: f.at.SCN, address: f.address(0)}
		if !part.Internal {
			s.object = e.Object
		}
		if part.Parts == 1 {
			return s, nil
		}
		// Most long statements are PL/SQL, and their first words say so.
		if ddl.ParseOne(s.Text).Kind == ddl.Other {
			return nil, nil
		}
		r, err := f.redefinition(e)
		if err == nil && r.unfinished == nil {
			r.unfinished = s
			r.joined.Reset()
			r.joined.WriteString(s.Text)
		} else if err == nil {
			r.unfinished.Parts = 0 // it can never be finished now
		}
		return nil, err
	}
	r := f.defining.open[f.open.Find(e.Container, e.XID)]
	if r == nil || r.unfinished == nil || part.Part != r.unfinished.Part+1 || len(r.unfinished.Text) > longestDDL {
		return nil, nil
	}
	s := r.unfinished
	r.joined.WriteString(part.Text)
	if s.Part, s.Text = part.Part, r.joined.String(); s.Part != s.Parts || len(s.Text) > longestDDL {
		return nil, nil
	}
	r.unfinished = nil
	return s, nil
}

// concerns is false for what surely leaves the selected tables alone.
func (f *follower) concerns(s *statement) bool {
	switch s.parsed.Kind {
	case ddl.Other, ddl.SetSchema:
		return false
	case ddl.DropUser, ddl.EmptyCluster, ddl.FlashbackTable:
		return true
	case ddl.Unknown:
		return !s.Internal && f.tables.byObject[s.object] != nil
	}
	owner, name := s.table()
	_, stranger := f.tables.Strangers[s.object]
	return stranger || f.tables.byObject[s.object] != nil || f.tables.Selects(owner, name) || owner == "" && f.tables.maySelect(name) ||
		s.does(renames) || s.does(exchanges)
}

// dropDDL is for a transaction that has not committed.
func (f *follower) dropDDL(t *assemble.Transaction) {
	if len(f.defining.open) > 0 {
		delete(f.defining.open, t)
	}
}
