package format

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/require"
	"github.com/redoload/redoload/regress/targettest"
)

// textDocument returns the whole document for the rows. It fails if a spilled value gathers in memory.
func textDocument(messages grammar.Messages, rows ...change.Row) (string, error) {
	document, err := NewDocument(Spec{Messages: messages, Maps: []*change.Map{rows[0].Map}})
	if err != nil {
		return "", err
	}
	whole := bytes.NewBuffer(document.Head())
	out := Buffer{Drain: func(b *Buffer) error {
		if len(b.Bytes) > 8*pieceSize {
			return fmt.Errorf("%d bytes were in memory", len(b.Bytes))
		}
		whole.Write(b.Bytes)
		b.Bytes = b.Bytes[:0]
		return nil
	}}
	err = Scan(change.List(rows), func(m *Message) error {
		err := document.Add(&out, m)
		if err == nil && m.Last {
			err = document.End(&out)
		}
		if err != nil {
			return err
		}
		return out.drain()
	})
	return whole.String() + string(document.Tail()), err
}

func mustTextDocument(t *testing.T, messages grammar.Messages, rows ...change.Row) string {
	t.Helper()
	text, err := textDocument(messages, rows...)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// textProgram runs xmllint or sqlite3 on input. An error holds what the program said.
func textProgram(t *testing.T, input, name string, args ...string) (string, error) {
	t.Helper()
	install := map[string]string{"xmllint": "install libxml2-utils", "sqlite3": "install sqlite3"}
	command := exec.CommandContext(t.Context(), require.Program(t, name, install[name]), args...)
	var complaint strings.Builder
	command.Stdin, command.Stderr = strings.NewReader(input), &complaint
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%w: %.2000s", err, complaint.String())
	}
	return string(output), err
}

func varchar(name string) change.Column {
	return change.Column{Name: name, Type: change.Varchar, Declared: "VARCHAR2(40)", Charset: change.AL32UTF8}
}

// textValues takes "NULL" for NULL and "?" for absent.
func textValues(texts ...string) []change.Value {
	values := make([]change.Value, len(texts))
	for i, text := range texts {
		if text == "NULL" {
			values[i] = change.Null()
		} else if text != "?" {
			values[i] = change.Bytes([]byte(text))
		}
	}
	return values
}

func awkwardNames() []string {
	return []string{"staff", "ORDER#", "1ST", `a"b'c`, "<&>]]>", "a\tb\r\nc ", "\x01\uffff", "=1,;", "*/ -- \\", "id"}
}

// everyOp returns a transaction with each op, on a table and a column of the given name, and then a row of an initial load.
func everyOp(name string) []change.Row {
	m := testMap([]int{0}, varchar("K"), varchar(name), change.Column{Name: "DOC", Type: change.CLOB, Declared: "CLOB", Charset: change.AL32UTF8})
	m.Name, m.Target, m.Source.Name, m.Source.Owner, m.Source.Database = name, name, name, "O"+name, "D"+name
	rows := []change.Row{
		testRow(m, change.Insert, nil, append(textValues("k", "NULL"), spill(nil))),
		testRow(m, change.Update, textValues("k", "NULL", "?"), textValues("k", "new", "?")),
		testRow(m, change.Delete, textValues("k", "?", "?"), nil),
		testRow(m, change.Truncate, nil, nil),
		testRow(m, change.DDL, nil, nil),
		testRow(m, change.Read, nil, textValues("r", "read", "text")),
	}
	for i := range rows {
		rows[i].Address.Offset += uint16(i)
		rows[i].Last = i >= 4
	}
	rows[3].RowID, rows[4].RowID, rows[5].Commit = change.RowID{}, change.RowID{}, &change.Commit{SCN: 5000}
	rows[4].SQL = "-- " + name + "\nDROP TABLE x;\r*/ ]]>"
	return rows
}

// textFacts is a message with its members flattened to names such as after.ID. A NULL column is "NULL"; a null fact is left out.
type textFacts map[string]string

func flattenJSON(t *testing.T, text string) textFacts {
	t.Helper()
	decoder, facts := json.NewDecoder(strings.NewReader(text)), textFacts{}
	decoder.UseNumber()
	var message any
	if err := decoder.Decode(&message); err != nil {
		t.Fatal(text, err)
	}
	var flatten func(path string, value any)
	flatten = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for name, member := range value {
				flatten(path+"."+name, member)
			}
		case []any:
			for i, member := range value {
				flatten(fmt.Sprint(path, ".", i), member)
			}
		case nil:
			if strings.Count(path, ".") > 1 {
				facts[path[1:]] = "NULL"
			}
		default:
			facts[path[1:]] = fmt.Sprint(value)
		}
	}
	flatten("", message)
	return facts
}

// wantJSONFacts compares messages with the JSON for the same rows, less the members that start with a prefix.
func wantJSONFacts(t *testing.T, got []textFacts, rows []change.Row, without ...string) {
	t.Helper()
	if len(got) != len(rows) {
		t.Fatalf("got %d messages for %d rows", len(got), len(rows))
	}
	for i, line := range strings.Split(mustTextDocument(t, grammar.Messages{Format: grammar.JSON}, rows...), "\n")[:len(rows)] {
		want := flattenJSON(t, line)
		for _, prefix := range without {
			maps.DeleteFunc(want, func(name, _ string) bool { return strings.HasPrefix(name, prefix) })
		}
		if !maps.Equal(got[i], want) {
			t.Errorf("got  %.200q\nwant %.200q", got[i], want)
		}
	}
}

func textFormats() []grammar.Format {
	return []grammar.Format{grammar.XML, grammar.CSV, grammar.SQLText}
}

func TestTextFormatsRejectBadBytes(t *testing.T) {
	clob := change.Column{Name: "V", Type: change.CLOB, Charset: change.AL32UTF8}
	for _, kind := range textFormats() {
		for _, bad := range []targettest.Sample{
			{Column: clob, Value: change.Bytes([]byte("caf\xe9"))},
			{Column: clob, Value: spill([]byte("\x00caf\xc3"))},
			{Column: change.Column{Name: "V", Type: change.Date}, Value: stored("01")},
		} {
			_, err := textDocument(grammar.Messages{Format: kind}, bad.Row("T"))
			if change.KindOf(err) != change.Rejected || !strings.Contains(err.Error(), "column V is not a valid") {
				t.Errorf("%s: got %v", kind, err)
			}
		}
	}
}

func TestTextFormatsStreamSpilledValues(t *testing.T) {
	large := strings.Repeat("é😀a", 20*pieceSize/7)
	for _, kind := range textFormats() {
		for _, column := range []change.Type{change.CLOB, change.BLOB} {
			for _, content := range []string{large, large + "\x00"} {
				sample := targettest.Sample{Column: change.Column{Type: column, Charset: change.AL32UTF8}, Value: spill([]byte(content))}
				if text := mustTextDocument(t, grammar.Messages{Format: kind}, sample.Row("T")); len(text) < len(content) {
					t.Errorf("%s: %d bytes came out", kind, len(text))
				}
			}
		}
	}
}

func BenchmarkTextFormats(b *testing.B) {
	m := testMap([]int{0})
	var before []change.Value
	for i := range 4 {
		m.Columns = append(m.Columns, change.Column{Name: fmt.Sprint("AMOUNT", i), Type: change.Number},
			varchar(fmt.Sprint("NOTE", i)), change.Column{Name: fmt.Sprint("DAY", i), Type: change.Date})
		before = append(before, stored("c20d0133"), change.Bytes([]byte("some words of plain text")), stored("787e0307022d28"))
	}
	after := append([]change.Value{}, before...)
	after[3] = stored("c20e")
	for _, row := range []change.Row{testRow(m, change.Insert, nil, after), testRow(m, change.Update, before, after)} {
		for _, kind := range append(textFormats(), grammar.JSON) {
			b.Run(row.Op.String()+"/"+kind.String(), func(b *testing.B) {
				encoder, err := New(Spec{Messages: grammar.Messages{Format: kind}, Maps: []*change.Map{m}})
				out, message := Buffer{}, Message{Row: &row, Op: row.Op, Seq: 1}
				b.ReportAllocs()
				for err == nil && b.Loop() {
					out.Bytes = out.Bytes[:0]
					err = encoder.Encode(&out, &message)
				}
				if err != nil {
					b.Fatal(err)
				}
				b.SetBytes(int64(len(out.Bytes)))
			})
		}
	}
}
