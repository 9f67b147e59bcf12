package xstreamrig

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
)

const (
	sessionUser = "APP"
	domain      = ".EXAMPLE.COM"
)

// appendTransaction ends in a COMMIT, which stands alone if the transaction only locked rows.
func (s *Server) appendTransaction(out []byte, events []model.Event, commit model.Event) []byte {
	if commit.SCN != s.lastCommit {
		s.lastCommit, s.commits = commit.SCN, 0
	}
	s.commits++
	for i, e := range append(events, commit) {
		if e.Op == model.Begin || e.Op == model.Lock {
			continue
		}
		r := s.record(e)
		if s.options.Edit != nil {
			s.options.Edit(r)
		}
		out = r.append(out, s.position(commit.SCN, s.commits, e.SCN, uint32(i+1)))
	}
	return out
}

func (s *Server) record(e model.Event) *Record {
	r := &Record{Type: RowRecord, Database: s.database(), Command: strings.ToUpper(e.Op.String()), XID: e.XID.String(), Time: e.Time.In(s.options.Zone)}
	if e.Table != nil {
		r.Owner, r.Object = e.Table.Owner, e.Table.Name
	}
	switch {
	case e.Op.IsDDL():
		// On 19c the text's length counts its NUL.
		r.Type, r.Command, r.ObjectType, r.SQL, r.User = DDLRecord, r.Command+" TABLE", "TABLE", e.SQL+"\x00", sessionUser
	case e.LOB != nil:
		s.piecewise(r, e)
	case e.Op != model.Commit:
		s.row(r, e)
	}
	if !s.options.NoAttributes {
		r.Attributes = []Column{
			{Name: "THREAD#", Type: typeInteger, Value: string(binary.NativeEndian.AppendUint32(nil, 1))},
			{Name: "TX_NAME", Type: typeText, Null: true},
			{Name: "USERNAME", Type: typeText, Value: sessionUser},
		}
		if r.Type == RowRecord && e.Table != nil && !e.Table.IndexOrganized {
			r.Attributes = append(r.Attributes, Column{Name: "ROW_ID", Type: typeRowID, Value: opaque(typeRowID, e.RowID.String())})
		}
	}
	return r
}

// database returns the global name of the tables' container.
func (s *Server) database() string {
	if s.options.Source != nil {
		for _, line := range s.options.Source.ControlLines() {
			if pdb, found := strings.CutPrefix(line, "oracle~pdb~"); found {
				return pdb + domain
			}
		}
	}
	return oraclerig.Name + domain
}

// inRow lists the columns of an image that do not come as chunks, in no fixed order. A ROWID column never comes.
func (s *Server) inRow(t *model.Table, image []model.Value, keep func(column int) bool) (list []Column) {
	for i, v := range image {
		if c := t.Columns[i]; keep(i) && !chunked(c.Type) && c.Type.Kind != model.KindRowID {
			list = append(list, scalar(c, v))
		}
	}
	s.dice.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	return list
}

func every(int) bool { return true }

// row is a change with all columns logged. No old LOB comes, nor one that an update left alone.
func (s *Server) row(r *Record, e model.Event) {
	assigned := func(column int) bool { return e.Op == model.Insert || slices.Contains(e.Set, column) }
	r.Old, r.New = s.inRow(e.Table, e.Before, every), s.inRow(e.Table, e.After, assigned)
	for _, i := range s.dice.Perm(len(e.After)) {
		if c := e.Table.Columns[i]; assigned(i) && chunked(c.Type) {
			head := s.chunkHead(c)
			if r.Chunks = append(r.Chunks, s.chunks(head, e.After[i])...); s.dice.IntN(2) == 0 {
				head.Null = true
				r.New = append(r.New, head)
			}
		}
	}
	for i := range r.New {
		if e.Op == model.Update {
			r.New[i].Flags |= flagUpdated
		}
	}
}

func (s *Server) piecewise(r *Record, e model.Event) {
	c, call := e.Table.Columns[e.Set[0]], e.LOB
	head := s.chunkHead(c)
	r.Command = map[model.LOBOp]string{model.LOBWrite: "LOB WRITE", model.LOBTrim: "LOB TRIM", model.LOBErase: "LOB ERASE"}[call.Op]
	r.Offset, r.Amount = call.Offset, call.Amount
	if call.Op == model.LOBWrite {
		r.Amount, r.Chunks = len(model.Units(c.Type, call.Data)), s.chunks(head, model.LOB(c.Type, call.Data))
	}
	head.Null = true
	r.New, r.LOB = append(s.inRow(e.Table, e.After, every), head), []Column{head}
}
