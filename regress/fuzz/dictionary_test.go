package fuzz

import (
	"bytes"
	"slices"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/regress/model"
)

const checkpoint = `{"database":"DB","scn":9,"resetlogs":1,"con-id":3,"db-timezone":"+01:00","nls-character-set":"AL32UTF8",
"nls-nchar-character-set":"AL16UTF16","sys-user":[{"user":5,"name":"APP"}],
"sys-obj":[{"obj":7,"data-obj":7,"owner":5,"type":2,"name":"T","flags":[0,0]}],"sys-tab":[{"obj":7,"data-obj":7,"property":[32,0]}],
"sys-col":[{"obj":7,"col":1,"seg-col":1,"int-col":1,"name":"ID","type":2,"length":22,"precision":9,"scale":0,"null":1,"property":[0,0]},
{"obj":7,"col":2,"seg-col":2,"int-col":2,"name":"DOC","type":112,"length":4000,"charset-form":1,"charset-id":873,"property":[0,0]}],
"sys-cdef":[{"con":1,"obj":7,"type":2}],"sys-ccol":[{"con":1,"obj":7,"int-col":1}],"sys-ecol":[{"tab-obj":7,"col-num":2}],
"sys-lob":[{"obj":7,"col":2,"int-col":2,"l-obj":11}],"sys-tabpart":[{"obj":8,"data-obj":8,"bo":7}],
"sys-tabcompart":[{"obj":9,"bo":7}],"sys-tabsubpart":[{"obj":10,"data-obj":10,"p-obj":9}]}`

// FuzzDictionary covers scripts, checkpoints and saved dictionaries. What is read must survive being saved.
func FuzzDictionary(f *testing.F) {
	dir := f.TempDir()
	resave := func(t testing.TB, data []byte) (saved []byte, err error) {
		d, err := dictionary.Load(grammar.Input{Dictionaries: []grammar.Path{{Path: put(t, dir, "dictionary", data)}}})
		if err != nil {
			return nil, err
		}
		var out bytes.Buffer
		tables := slices.DeleteFunc(d.Tables, func(t *dictionary.Table) bool { return t.Obstacle != "" || t.Owner == "" || len(t.Columns) == 0 })
		must(t, dictionary.Save(&out, "DB", 0, dictionary.Settings{}, tables))
		return out.Bytes(), nil
	}
	seeds := [][]byte{[]byte(checkpoint), []byte(`create table s.t (a number primary key, b long, c as (a + 1), d date invisible);
alter table s.t add (e timestamp(3) with local time zone default sysdate not null); alter table s.t set unused (d);
alter table s.t rename column e to f; alter table s.t modify (a number(9, 2)); alter table s.t drop unused columns;
create unique index s.i on s.t (f); alter table s.t drop primary key; alter table s.t rename to u;`)}
	work := model.Awkward(1, 0)
	work.Columns, work.LOBs, work.IndexOrganized = 6, true, true
	for _, table := range workload(f, work).Tables {
		seeds = append(seeds, []byte(table.CreateSQL()))
	}
	for _, seed := range seeds {
		if saved, err := resave(f, seed); err == nil {
			seeds = append(seeds, saved)
		} else {
			f.Fatal(err)
		}
	}
	Run(f, 200, seeds, func(t *testing.T, data []byte) {
		saved, err := resave(t, data)
		if err != nil || bytes.Contains(saved, []byte(`\ufffd`)) { // JSON has no form for a name that is not UTF-8
			return
		}
		if again, err := resave(t, saved); err != nil || !bytes.Equal(again, saved) {
			t.Fatalf("saved as %s\nand then as %s, %v", saved, again, err)
		}
	})
}
