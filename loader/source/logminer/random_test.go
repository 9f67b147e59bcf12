package logminer

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/logminer/contents"
)

// doc is a row of the plain model. Its LOBs are shown as show does it.
type doc struct {
	rowID string
	lobs  [2]string
}

func lobName(column int) string { return []string{`"BODY"`, `"NOTES"`}[column] }

// docs plays random statements and calls on a table of two LOBs, and writes down the rows that LogMiner gives for them.
type docs struct {
	database
	*rand.Rand
	table map[int]doc
	rows  []contents.Row
	// steps has, for each change that stands, the table before it and its undo row.
	steps []docStep
	// selects says that the locator's own row names the LOB, as before 23ai.
	selects bool
	made    int
}

type docStep struct {
	before map[int]doc
	undo   contents.Row
}

func (d *docs) LOB(_ context.Context, table *change.Table, column int, key []change.Value, rowID change.RowID, _ uint64, w io.Writer) (bool, error) {
	for id, each := range d.table {
		if key != nil && show(table, key[:1]) == fmt.Sprintf("(%d)", id) || key == nil && each.rowID == rowID.String() {
			if each.lobs[column-1] == "NULL" {
				break
			}
			_, err := io.WriteString(w, each.lobs[column-1])
			return true, err
		}
	}
	return false, nil
}

func (d *docs) add(code contents.Code, rowID, format string, args ...any) {
	d.rows = append(d.rows, row(code, rowID, fmt.Sprintf(format, args...)))
}

func (d *docs) step(code contents.Code, rowID, undoSQL string) {
	d.steps = append(d.steps, docStep{maps.Clone(d.table), row(code, rowID, undoSQL, undo)})
}

func (d *docs) text() string {
	d.made++
	return strings.Repeat(string(rune('a'+d.made%26)), 2+d.IntN(3))
}

// short returns a value that fits in its row, and its literal.
func (d *docs) short() (value, literal string) {
	switch d.IntN(4) {
	case 0:
		return "NULL", "NULL"
	case 1:
		value = d.text()
		return value, "'" + value + "'"
	}
	return "", "EMPTY_CLOB()"
}

// locate selects a LOB, and returns a function that adds a row about it.
func (d *docs) locate(id, column int, rowID string) func(code contents.Code, rowID, body string) {
	head := fmt.Sprintf(`DECLARE loc_c CLOB; BEGIN select %s into loc_c from "SHOP"."DOC" where "ID" = '%d' for update; `, lobName(column), id)
	if d.selects {
		d.add(contents.SelectLOB, rowID, "%s", head)
		return func(code contents.Code, rowID, body string) { d.add(code, rowID, "%s", body) }
	}
	d.add(contents.SelectLOB, rowID, "")
	return func(code contents.Code, rowID, body string) { d.add(code, rowID, "%s%s END;", head, body) }
}

// write gives a text in two pieces.
func (d *docs) write(id, column int, rowID, text string, offset int) func(contents.Code, string, string) {
	add := d.locate(id, column, rowID)
	for _, piece := range []string{text[:1], text[1:]} {
		add(contents.LOBWrite, rowID, fmt.Sprintf("buf_c := '%s'; dbms_lob.write(loc_c, %d, %d, buf_c);", piece, len(piece), offset))
		offset += len(piece)
	}
	return add
}

func (d *docs) insert(id int) {
	d.made++
	made := doc{rowID: change.RowID{Object: 77, Block: uint32(d.made)}.String()}
	d.step(contents.Delete, made.rowID, `delete from "SHOP"."DOC" where ROWID = '`+made.rowID+`'`)
	d.add(contents.Insert, noRow, `insert into "SHOP"."DOC"("ID","BODY","NOTES") values ('%d',EMPTY_CLOB(),EMPTY_CLOB())`, id)
	var set []string
	for column := range made.lobs {
		if d.IntN(4) == 0 {
			made.lobs[column] = d.text()
			d.write(id, column, noRow, made.lobs[column], 1)
		} else if value, literal := d.short(); value != "" || d.IntN(4) > 0 {
			made.lobs[column], set = value, append(set, lobName(column)+" = "+literal)
		}
	}
	if d.table[id] = made; set != nil {
		d.add(contents.Update, made.rowID, `update "SHOP"."DOC" set %s where "ID" = '%d'`, strings.Join(set, ", "), id)
	}
}

func (d *docs) call(id, column int, each *doc) {
	value := &each.lobs[column]
	switch n := d.IntN(8); {
	case n < 5:
		text, at := d.text(), []int{len(*value), len(*value), len(*value), 0, d.IntN(len(*value) + 1)}[n]
		d.write(id, column, each.rowID, text, at+1)
		*value = (*value)[:at] + text + (*value)[min(at+len(text), len(*value)):]
	case n < 7 || *value == "":
		*value = (*value)[:min(len(*value), d.IntN(2)*d.IntN(6))]
		d.locate(id, column, each.rowID)(contents.LOBTrim, noRow, fmt.Sprintf("dbms_lob.trim(loc_c, %d);", len(*value)))
	default:
		*value = " " + (*value)[1:]
		d.locate(id, column, each.rowID)(contents.LOBErase, noRow, "e_len := 1; dbms_lob.erase(loc_c, e_len, 1);")
	}
}

func (d *docs) play(id, column int) {
	each, exists := d.table[id]
	_, taken := d.table[3-id]
	switch n := d.IntN(20); {
	case n < 2:
		for range min(len(d.steps), 1+d.IntN(3)) {
			last := d.steps[len(d.steps)-1]
			d.table, d.rows, d.steps = last.before, append(d.rows, last.undo), d.steps[:len(d.steps)-1]
		}
	case n == 2:
		d.step(contents.Delete, rowB, `delete from "SHOP"."PART" where ROWID = '`+rowB+`'`)
		d.add(contents.Insert, rowB, "%s", insert2)
	case !exists:
		d.insert(id)
	case n < 5:
		d.step(contents.Insert, each.rowID, `insert into "SHOP"."DOC"("ID") values ('`+strconv.Itoa(id)+`')`)
		d.add(contents.Delete, each.rowID, `delete from "SHOP"."DOC" where "ID" = '%d'`, id)
		delete(d.table, id)
	case n == 5 && !taken:
		d.step(contents.Update, each.rowID, `update "SHOP"."DOC" set "ID" = '`+strconv.Itoa(id)+`'`)
		d.add(contents.Update, each.rowID, `update "SHOP"."DOC" set "ID" = '%d' where "ID" = '%d'`, 3-id, id)
		delete(d.table, id)
		d.table[3-id] = each
	default:
		d.step(contents.Update, each.rowID, `update "SHOP"."DOC" set `+lobName(column)+` = NULL`)
		switch {
		case n == 6:
			each.lobs[column] = d.text()
			d.write(id, column, noRow, each.lobs[column], 1)(contents.LOBTrim, noRow, fmt.Sprintf("dbms_lob.trim(loc_c, %d);", len(each.lobs[column])))
		case n < 9 || each.lobs[column] == "NULL":
			var literal string
			each.lobs[column], literal = d.short()
			d.add(contents.Update, each.rowID, `update "SHOP"."DOC" set %s = %s where "ID" = '%d'`, lobName(column), literal, id)
		default:
			d.call(id, column, &each)
		}
		d.table[id] = each
	}
}

// applied lays the changes that feed describes over a table.
func applied(table map[int]doc, changes string) map[string][2]string {
	rows := map[string][2]string{}
	for id, each := range table {
		rows[strconv.Itoa(id)] = each.lobs
	}
	for each := range strings.SplitSeq(changes, "; ") {
		images := strings.FieldsFunc(each, func(r rune) bool { return r == '(' || r == ')' })
		if len(images) == 0 || strings.Contains(each, "bolt") {
			continue
		}
		id, after := images[1][:1], strings.Split(images[len(images)-1], ",")
		lobs := rows[id]
		if delete(rows, id); images[0] == "delete" {
			continue
		}
		for i, value := range after[1:] {
			if value != "?" {
				lobs[i] = value
			}
		}
		rows[after[0]] = lobs
	}
	return rows
}

func TestRandomCallsAndSavepointsLeaveTheModelsValues(t *testing.T) {
	seeds, stops := uint64(600), uint64(0)
	if os.Getenv("REDOLOAD_TEST_SIZE") == "full" {
		seeds = 20000
	}
	definition, dir := define(t, "DOC", "BODY CLOB, NOTES CLOB"), t.TempDir()
	base := newPipeline(t)
	base.Catalog.Replace(definition, 1)
	for seed := range seeds {
		first := map[int]doc{1: {rowA, [2]string{"OLDBODY", "OLDNOTES"}}}
		d := &docs{Rand: rand.New(rand.NewPCG(seed, 0)), table: maps.Clone(first), selects: seed%2 == 0}
		for range 2 + d.IntN(14) {
			d.play(1+d.IntN(5)/4, d.IntN(4)/3)
		}
		p := New(Options{
			Catalog: base.Catalog, Converter: base.Converter, Memory: 1 << (20 * d.IntN(2)), SpillDir: dir, Database: d, FoldsAfter: seed % 5 / 4 << 20,
		}, new(change.Progress))
		got, _, err := mineWith(t, p, d.rows...)
		p.Close()
		if err != nil && change.KindOf(err) == change.Stop && strings.Contains(err.Error(), "a partial rollback") {
			stops++ // LogMiner does not show where each statement ends
		} else if have, want := applied(first, got), applied(d.table, ""); err != nil || !maps.Equal(have, want) {
			for _, r := range d.rows {
				t.Log(r.Code, r.RowID, r.Undo, string(r.SQL))
			}
			t.Fatalf("seed %d: %s, %v\nleaves %q, want %q", seed, got, err, have, want)
		}
	}
	if stops > seeds/50 {
		t.Errorf("%d of %d transactions stop the run", stops, seeds)
	}
}
