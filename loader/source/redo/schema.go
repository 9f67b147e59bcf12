package redo

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/dictionary"
)

const ledgerKey = "redo/tables"

// ledger is what is stored beside the catalog's tables. Every later release must read it.
type ledger struct {
	Format int `json:"format"`
	// Through is the SCN up to which DDL has been dealt with, even if the position is moved.
	Through uint64 `json:"through,omitempty"`
	// Strangers gives the owner and name of each object that is a selected table, and that the redo has not defined.
	Strangers map[uint32][2]string `json:"strangers,omitempty"`
	// Joins has, by OWNER.TABLE, the tables whose definitions were read at an SCN that is still ahead.
	Joins map[string]join `json:"joins,omitempty"`
	// Vetted has the first id of each Object line that the redo has borne out, or that has been warned of.
	Vetted []uint32 `json:"vetted,omitempty"`
	// Database is set where the definitions have come through a connection.
	Database *database `json:"database,omitempty"`
}

// join is where a table enters the stream: with the commits after Since, whose changes all lie at From or later.
type join struct {
	From  uint64 `json:"from"`
	Since uint64 `json:"since"`
}

// schema is the selected tables, as the redo has kept them.
type schema struct {
	*catalog.Catalog
	ledger
	// container is the tables' CON_ID, or 0 if it is unknown.
	container uint16
	charset   change.Charset
	// files is empty with a connection.
	files *dictionary.Dictionary

	// saved is the ledger as it was last recorded, and unsaved has the records for the next checkpoint.
	saved   json.RawMessage
	unsaved map[string]json.RawMessage
	// torn says that a transaction has been followed in part. Nothing more may be recorded.
	torn bool
}

// opening is where a run starts.
type opening struct {
	stored change.Stored
	logs   *history
	start  start
}

// definer finds the selected tables for a run.
type definer func(context.Context, opening) (*schema, error)

// resumes reports whether the run goes on at a stored cursor.
func (o opening) resumes() bool {
	return o.stored.Position != nil && len(o.stored.Position.Cursor) > 0 && len(o.start.progress.Cursor) > 0
}

// scn returns the SCN up to which every commit lies behind.
func (o opening) scn() uint64 {
	return o.start.progress.SCN - uint64(min(len(o.start.progress.Delivered), 1))
}

// readLedger returns the zero ledger if the stored tables are not this source's.
func readLedger(stored change.Stored) (l ledger, err error) {
	value := stored.Records[ledgerKey]
	if value == nil || stored.Position == nil || stored.Position.Source.Kind != kind {
		return l, nil
	}
	if err := change.CheckPart("the stored record "+ledgerKey, value); err != nil {
		return l, err
	}
	if err := json.Unmarshal(value, &l); err != nil {
		return l, change.DamagedPosition("the record "+ledgerKey, err)
	}
	return l, nil
}

func restoreSchema(plan *grammar.Plan, o opening, l ledger, name string, files []*dictionary.Table) (*schema, error) {
	tables, err := catalog.NewNative(plan, cmp.Or(name, o.logs.identity.Name), o.stored.Records, files)
	if err != nil {
		return nil, err
	}
	if l.Format == 0 {
		tables.Clear()
	}
	if l.Format = change.PartVersion; !o.resumes() {
		l.Through, l.Joins = min(l.Through, o.scn()), nil
	}
	return &schema{
		Catalog: tables, ledger: l, files: &dictionary.Dictionary{}, saved: o.stored.Records[ledgerKey], unsaved: map[string]json.RawMessage{},
	}, nil
}

// fromFiles takes the tables of Dictionary files, unless the redo has taken them further.
func fromFiles(plan *grammar.Plan, dict *dictionary.Dictionary, selected []*dictionary.Table) definer {
	return func(_ context.Context, o opening) (*schema, error) {
		var known change.Identity
		if o.stored.Position != nil {
			known = o.stored.Position.Source
		}
		if err := checkDictionary(dict, o.logs, known); err != nil {
			return nil, err
		}
		l, err := readLedger(o.stored)
		if err != nil {
			return nil, err
		}
		s, err := restoreSchema(plan, o, l, dict.Database, selected)
		if err != nil {
			return nil, err
		}
		s.files, s.container, s.charset, s.Database = dict, dict.Container, selected[0].Settings.DatabaseCharset(), nil
		since := o.scn()
		if !o.resumes() {
			if err := s.RewindGiven(selected, since); err != nil {
				return nil, err
			}
			// The DDL between a checkpoint and the start point is followed too.
			since = min(since, cmp.Or(dict.SCN, since))
		}
		s.Give(selected, since)
		return s, s.Refusals()
	}
}

// settle notes what has changed as whole, to be recorded with the next checkpoint. It first
// lets go of what only redo before reread needs.
func (s *schema) settle(reread uint64) {
	for _, record := range s.Records(reread) {
		s.unsaved[record.Key] = record.Value
	}
	maps.DeleteFunc(s.Strangers, func(id uint32, name [2]string) bool { return !s.Selects(name[0], name[1]) || s.Object(id, 0) != nil })
	maps.DeleteFunc(s.Joins, func(_ string, j join) bool { return j.Since < reread })
	if value, _ := json.Marshal(s.ledger); !bytes.Equal(value, s.saved) { // strings and numbers cannot fail
		s.saved, s.unsaved[ledgerKey] = value, value
	}
	s.torn = false
}

// records returns those that go with a checkpoint.
func (s *schema) records(reread uint64) (records []change.Record) {
	if !s.torn {
		s.settle(reread)
	}
	for _, key := range slices.Sorted(maps.Keys(s.unsaved)) {
		records = append(records, change.Record{Key: key, Value: s.unsaved[key]})
	}
	clear(s.unsaved)
	return records
}

// list returns the selected tables. It is never nil, which a checkpoint takes for no change.
func (s *schema) list() []*change.Table { return append([]*change.Table{}, s.Tables()...) }

func (s *schema) addStranger(id uint32, owner, name string) {
	if s.Strangers == nil {
		s.Strangers = map[uint32][2]string{}
	}
	s.Strangers[id] = [2]string{owner, name}
}

// tableFault is a change that cannot be delivered, and that a load of its table would make up for.
type tableFault struct {
	error
	owner, name string
}

func (f tableFault) Unwrap() error { return f.error }

func (t *table) fault(err error) error { return tableFault{err, t.Owner, t.Name} }
