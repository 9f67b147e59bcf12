package format

import (
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/targettest"
)

type xmlNode struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Text       string     `xml:",chardata"`
	Children   []xmlNode  `xml:",any"`
}

// readXML lets libxml2 parse and validate a document, and returns what it saw.
func readXML(t *testing.T, document string) (root xmlNode) {
	t.Helper()
	canonical, err := textProgram(t, document, "xmllint", "--schema", "../../docs/messages.xsd", "--c14n", "-")
	if err == nil {
		err = xml.Unmarshal([]byte(canonical), &root)
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func fromBase64(t *testing.T, text string) string {
	t.Helper()
	data, err := base64.StdEncoding.Strict().DecodeString(text)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func (n *xmlNode) attributes(t *testing.T) textFacts {
	facts := textFacts{}
	for _, a := range n.Attributes {
		name, encoded := strings.CutSuffix(a.Name.Local, "_base64")
		if facts[name] = a.Value; encoded {
			facts[name] = fromBase64(t, a.Value)
		}
	}
	return facts
}

func (n *xmlNode) value(t *testing.T) string {
	switch attributes := n.attributes(t); {
	case attributes["null"] == "true":
		return "NULL" + n.Text
	case attributes["encoding"] == "base64":
		return fromBase64(t, n.Text)
	}
	return n.Text
}

func (n *xmlNode) facts(t *testing.T) textFacts {
	facts := n.attributes(t)
	for _, part := range n.Children {
		name := part.XMLName.Local
		if name == "sql" {
			facts[name] = part.value(t)
		}
		for i, column := range part.Children {
			if a := column.attributes(t); name == "columns" {
				facts[fmt.Sprint("columns.", i, ".name")], facts[fmt.Sprint("columns.", i, ".type")] = a["name"], a["type"]
			} else {
				facts[name+"."+a["name"]] = column.value(t)
			}
		}
	}
	return facts
}

func xmlRows() (rows []change.Row) {
	for _, name := range awkwardNames() {
		rows = append(rows, everyOp(name)...)
	}
	return append(rows, testRow(testMap(nil, varchar("A")), change.Delete, textValues("?"), nil),
		testRow(testMap([]int{1, 0}, varchar("A"), varchar("B")), change.Delete, textValues("?", "b"), nil))
}

func TestXMLHasTheFactsOfJSON(t *testing.T) {
	rows := xmlRows()
	for _, perTransaction := range []bool{false, true} {
		var got []textFacts
		for _, message := range readXML(t, mustTextDocument(t, grammar.Messages{Format: grammar.XML, PerTransaction: perTransaction}, rows...)).Children {
			changes := []xmlNode{message}
			if perTransaction {
				changes = message.Children[:len(message.Children)-1]
			}
			for _, c := range changes {
				got = append(got, c.facts(t))
			}
		}
		wantJSONFacts(t, got, rows)
	}
}

func TestXMLHoldsEverySample(t *testing.T) {
	samples := targettest.Samples()
	var rows []change.Row
	for _, sample := range samples {
		rows = append(rows, sample.Row("T"))
	}
	messages := readXML(t, mustTextDocument(t, grammar.Messages{Format: grammar.XML}, rows...)).Children
	for i, sample := range samples {
		column, want := messages[i].Children[1].Children[1], sample.Text
		if sample.Column.Type.IsBinary() {
			want = fromBase64(t, want)
		}
		if got := column.value(t); got != want || column.attributes(t)["null"] != "" {
			t.Errorf("%s: got %.80q, want %.80q", sample.Column.Declared, got, want)
		}
	}
}

func TestXMLMessagesAndKeysAreDocumentsOfOneLine(t *testing.T) {
	spec := Spec{Messages: grammar.Messages{Format: grammar.XML}, Loader: "<\x02"}
	encoder, _ := New(spec)
	bundler, _ := NewBundler(spec)
	documents := [][]byte{bundler.Key(nil)}
	err := Scan(change.List(xmlRows()), func(m *Message) error {
		var single, part Buffer
		key, err := encoder.Key(nil, m)
		if len(key) > 0 {
			documents = append(documents, key)
		}
		if err != nil || encoder.Encode(&single, m) != nil || bundler.Add(&part, m) != nil {
			t.Fatal("not encoded", err)
		}
		bundler.End(&part, m.Last)
		if !strings.HasSuffix(string(part.Bytes), fmt.Sprintf("<last>%t</last></transaction>", m.Last)) {
			t.Errorf("a part ends wrongly: %s", part.Bytes)
		}
		documents = append(documents, single.Bytes, part.Bytes)
		return nil
	})
	args, dir := []string{"--noout", "--quiet", "--schema", "../../docs/messages.xsd"}, t.TempDir()
	for i, document := range documents {
		args = append(args, filepath.Join(dir, fmt.Sprint(i)))
		if err := os.WriteFile(args[len(args)-1], document, 0o600); err != nil || strings.ContainsAny(string(document), "\r\n") {
			t.Fatalf("%q: %v", document, err)
		}
	}
	if _, invalid := textProgram(t, "", "xmllint", args...); err != nil || invalid != nil {
		t.Error(err, invalid)
	}
}

func TestXMLKeys(t *testing.T) {
	m := testMap([]int{1, 0}, varchar("A"), varchar("B"), varchar("C"))
	const ab = `<key><column name="A">a</column><column name="B" null="true"/></key>`
	encoder, _ := New(Spec{Messages: grammar.Messages{Format: grammar.XML}})
	for _, test := range []struct {
		row  change.Row
		want string
	}{
		{testRow(m, change.Insert, nil, textValues("a", "NULL", "c")), ab},
		{testRow(m, change.Update, textValues("a", "NULL", "?"), textValues("x", "y", "z")), ab},
		{testRow(m, change.Delete, textValues("a", "?", "?"), nil), ""},
		{testRow(testMap(nil, varchar("A")), change.Delete, textValues("a"), nil), `<key><column name="ROWID">AAARwWAAYAAAAAOAAA</column></key>`},
		{testRow(m, change.Truncate, nil, nil), `<key op="truncate" map="HR.EMPLOYEES/staff"/>`},
		{testRow(m, change.DDL, nil, nil), `<key op="ddl" map="HR.EMPLOYEES/staff"/>`},
	} {
		if got, err := encoder.Key(nil, &Message{Row: &test.row, Op: test.row.Op}); err != nil || string(got) != test.want {
			t.Errorf("got %s, %v; want %s", got, err, test.want)
		}
	}
}

func TestXMLSchemaRefusesWrongMessages(t *testing.T) {
	good := mustTextDocument(t, grammar.Messages{Format: grammar.XML, PerTransaction: true}, everyOp("staff")...)
	for _, edit := range [][2]string{
		{`op="insert"`, `op="upsert"`}, {` scn="4711"`, ``}, {` seq="1"`, ` seq="one"`}, {` table="staff"`, ``},
		{` table="staff"`, ` table="staff" table_base64="AQ=="`}, {`<column name="K">`, `<column>`}, {`name="DOC"`, `name="K"`},
		{`null="true"`, `null="false"`}, {`<last>true</last>`, ``}, {`<after>`, `<extra/><after>`}, {` op=`, ` extra="" op=`},
	} {
		_, err := textProgram(t, strings.Replace(good, edit[0], edit[1], 1), "xmllint", "--noout", "--schema", "../../docs/messages.xsd", "-")
		if err == nil || !strings.Contains(err.Error(), "Schemas validity error") {
			t.Errorf("%s as %s: got %v", edit[0], edit[1], err)
		}
	}
}
