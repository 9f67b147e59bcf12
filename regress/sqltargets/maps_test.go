package sqltargets

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/require"
)

// maps runs the built program, under kills, with each action and a shared table at once.
func (f fixture) maps(t *testing.T) {
	db, folder := f.fresh(t), program.NewFolder(t)
	options := model.Awkward(6, require.Size(900, 50_000))
	options.AllTypes, options.CompositeKeys, options.Tables, options.Columns, options.KeyChanges, options.Deletes = false, false, 2, 5, 0.4, 30
	workload, err := model.New(options)
	folder.Must(err)
	logs := redolog.Awkward(6)
	logs.LogSize = max(int64(options.Rows)*8, 128<<10)
	load, err := redolog.Generate(folder.Dir, workload, logs, append(db.lines, "Checkpoint~20", "Mask_Key~0123456789abcdef0123456789abcdef",
		"MapTable~APP.*~*", "MapTable~APP.*~*_KEPT~Rollup", "MapTable~APP.*~*_LOG~Audit", "VirtualColumn~KEYLESS*~SCN~CHANGED",
		"MapTable~APP.T*~JOINT", "VirtualColumn~JOINT~Table_Name~SOURCE", "VirtualColumn~JOINT~LoaderName~LOADER",
		"MapResult~JOINT~HASH~MASK_HASH(ID)", "MapKey~JOINT~LOADER,SOURCE,HASH")...)
	folder.Must(err)
	folder.RunWithKills(load.Logs, require.Size(2, 30))

	read := func(name string) []expect.Stored {
		stored, err := db.read(name)
		folder.Must(err)
		return stored
	}
	final, replaced := workload.Final(), 0
	for _, table := range workload.Tables {
		if table.Unselected {
			continue
		}
		living := final[table.FullName()]
		folder.Must(expect.Table(table, living, read(table.Name)))
		if table.Key != nil {
			own := slices.DeleteFunc(read("JOINT"), func(row expect.Stored) bool { return expect.Text(model.KindVarchar, row["SOURCE"]) != table.Name })
			folder.Must(expect.Table(table, living, own))
		}
		var history [][]model.Value
		dead := map[string][]model.Value{}
		for c := range workload.Changes() {
			if c.Table != table {
				continue
			}
			row, key := c.After, fmt.Sprint(c.Key())
			if table.Key == nil {
				key = fmt.Sprint(len(history))
			}
			if c.Op == model.Delete {
				row, dead[key] = c.Before, c.Before
			} else if dead[key] != nil {
				delete(dead, key)
				replaced++
			}
			history = append(history, append(slices.Clone(row), model.Text(c.Op.String()), model.Text(fmt.Sprint(c.CommitSCN))))
		}
		folder.Must(expect.Table(table, numbered(slices.AppendSeq(slices.Collect(maps.Values(dead)), maps.Values(living))), read(table.Name+"_KEPT")))
		audited := *table
		audited.Columns = append(slices.Clone(table.Columns),
			model.Column{Name: "AUDIT_ACTION", Type: model.ParseType("VARCHAR2(8)")}, model.Column{Name: "AUDIT_COMMIT_SCN", Type: model.ParseType("NUMBER(20)")})
		folder.Must(expect.Table(&audited, numbered(history), read(table.Name+"_LOG")))
	}
	if replaced < 5 {
		t.Errorf("only %d rows came to a deleted one's key, which shows little", replaced)
	}
}

func numbered(rows [][]model.Value) map[model.RowID][]model.Value {
	byID := map[model.RowID][]model.Value{}
	for i, row := range rows {
		byID[model.RowID{Block: uint32(i)}] = row
	}
	return byID
}

// scopes loads two constants' rows into one table, twice, and empties those of one. The table is in the schema, if there is one.
func scopes(t *testing.T, db database, schema string) {
	r, site := newRig(t, db).open(), varchar("SITE", 9)
	row := func(name string, id, value int) []cell { return []cell{sample(site, name), number(id), number(value)} }
	of := func(name string) *change.Map {
		m := newMap("T", []int{0, 1}, site, counter("ID"), counter("V"))
		m.Name, m.Schema, m.Shared, m.Scope = name, schema, true, []change.Constant{{Value: sample(site, name).Value}}
		return m
	}
	ours, theirs := of("o'k"), of("O'K")
	theirs.Action = change.Rollup
	r.must(r.target.Prepare(t.Context(), []*change.Map{ours, theirs}))
	r.must(r.apply(ours, adding(change.Insert, row("o'k", 1, 1))...))
	var loaded [][]cell
	for value := range 2 {
		loaded = nil
		for id := range 40 + value {
			loaded = append(loaded, row("O'K", id, value))
		}
		r.must(r.apply(theirs, adding(change.Read, loaded...)...))
	}
	holds := func(r *rig, m *change.Map, want bool) {
		t.Helper()
		if name, err := r.newTarget().Holds(t.Context(), []*change.Map{m}); err != nil || (name != "") != want {
			t.Fatalf("for %s, Holds gives %q, %v", m.Name, name, err)
		}
	}
	holds(r, ours, true)
	r.must(r.apply(ours, edit{op: change.Truncate}))
	holds(r, ours, false)
	if holds(r, theirs, true); schema == "" {
		r.want("the truncate", theirs, loaded...)
		return
	}
	plain := *theirs
	plain.Schema = ""
	holds(r, &plain, false)
	holds(newRig(t, db, "sql~schema~"+schema), &plain, true)
}
