package maps

import (
	"encoding/csv"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/avrocheck"
	"github.com/redoload/redoload/regress/connectcheck"
	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/registryrig"
	"github.com/redoload/redoload/regress/require"
)

// diverging gives one of two merged tables a column.
const diverging = twoOrders + "ALTER TABLE south.orders ADD (note VARCHAR2(9)); INSERT INTO north.orders VALUES (2, 1); INSERT INTO south.orders VALUES (2, 2, 'x'); COMMIT;" +
	"TRUNCATE TABLE south.orders;"

func TestAvroHoldsEveryMap(t *testing.T) {
	t.Parallel()
	java := avrocheck.Start(t)
	brief := func(r avrocheck.Record) string { return fmt.Sprint(r["op"], " ", r["key"], " ", r["after"]) }
	want := []string{
		"insert map[ID:1 region:NORTH] map[ID:1 QTY:10 region:NORTH]", "insert map[ID:1 region:SOUTH] map[ID:1 QTY:20 region:SOUTH]", "ddl <nil> <nil>",
		"insert map[ID:2 region:NORTH] map[ID:2 QTY:1 region:NORTH]", "insert map[ID:2 region:SOUTH] map[ID:2 NOTE:x QTY:2 region:SOUTH]",
		"truncate map[ID:<nil> region:SOUTH] <nil>",
	}
	t.Run("merged in a topic", func(t *testing.T) {
		kafka, registry := newCluster(t, 1), registryrig.Start(t, java)
		l := played(t, diverging, byRegion, kafka.output("Avro"), "kafka~avro~SchemaRegistry~"+registry.URL)
		l.run(0)
		var got []string
		for _, record := range kafka.records("orders") {
			schema, datum := registry.Open(t, "orders-value", record.Value)
			got = append(got, brief(java.Datum(t, schema, schema, datum)))
		}
		l.same(got, want)
		if subjects := registry.Subjects(); len(subjects) != 3 || len(subjects["orders-key"]) != 1 || len(subjects["orders-value"]) != 2 {
			t.Fatalf("the subjects are %v", subjects)
		}
	})
	t.Run("merged in files", func(t *testing.T) {
		l := played(t, diverging, byRegion, "output~file~synch~{table}-{n}.avro~record~Avro")
		var got []string
		for _, name := range []string{"orders-00000001.avro", "orders-00000002.avro"} {
			for _, record := range java.File(t, []byte(l.Read(name))) {
				got = append(got, brief(record))
			}
		}
		l.same(got, want)
	})
	t.Run("one name for the maps of several tables", func(t *testing.T) {
		l := fromRedo(t, "CREATE TABLE hr.other (id NUMBER(6) PRIMARY KEY);"+staff+ada+"INSERT INTO hr.other VALUES (7); UPDATE hr.staff SET pay = 1; COMMIT;",
			"MapTable~HR.*~all,*_COPY", "MapTable~STAFF~log~Audit", "MapColumn~all~ID~größe", "VirtualColumn~all~SCN", "output~file~synch~all.avro~record~Avro")
		l.run(0)
		var got []string
		for _, r := range java.File(t, []byte(l.Read("all.avro"))) {
			got = append(got, fmt.Sprint(r["table"], " ", r["map"], " ", slices.Collect(maps.Keys(r["key"].(avrocheck.Record))), r["absent_before"]))
		}
		const copied, logged = "STAFF all [gr_u00F6_u00DFe] ", "STAFF log [AUDIT_ID] []"
		l.same(got, []string{copied + "[]", logged, "OTHER all [gr_u00F6_u00DFe] []", copied + "[SCN]", logged})
	})
}

func TestConnectReadsEveryMap(t *testing.T) {
	t.Parallel()
	kafka := newCluster(t, 1)
	kafka.createCompacted("orders")
	l := played(t, twoOrders+"UPDATE north.orders SET qty = 11; COMMIT;"+truncateBoth, byRegion, "VirtualColumn~orders~Action~did",
		"MapResult~orders~more~CAST(QTY - OLD.QTY AS NUMBER(6))", "MapTable~NORTH.ORDERS~log~Audit", "MapKey~log~ID", kafka.output("Debezium"))
	records := append(kafka.records("orders"), kafka.records("log")...)
	var texts [][]byte
	for _, r := range records {
		texts = append(texts, r.Key, r.Value)
	}
	var got []string
	for pair := range slices.Chunk(connectcheck.Read(t, texts), 2) {
		value := pair[1].Fields
		if after, _ := value["after"].(connectcheck.Struct); after["AUDIT_ID"] != nil {
			value["after"] = fmt.Sprint(after["AUDIT_ACTION"], " ", after["QTY"])
		}
		got = append(got, fmt.Sprint(pair[0].Error, pair[1].Error, value["op"], " ", pair[0].Fields, " ", value["before"], " ", value["after"]))
	}
	l.same(got, []string{
		"c map[ID:1 region:NORTH] <nil> map[ID:1 QTY:10 did:insert more:<nil> region:NORTH]",
		"c map[ID:1 region:SOUTH] <nil> map[ID:1 QTY:20 did:insert more:<nil> region:SOUTH]",
		"u map[ID:1 region:NORTH] map[ID:1 QTY:10 did:<nil> more:<nil> region:NORTH] map[ID:1 QTY:11 did:update more:1 region:NORTH]",
		"t map[] map[ID:<nil> QTY:<nil> did:<nil> more:<nil> region:NORTH] <nil>",
		"t map[] map[ID:<nil> QTY:<nil> did:<nil> more:<nil> region:SOUTH] <nil>",
		"c map[ID:1] <nil> insert 10", "c map[ID:1] <nil> update 11", "c map[ID:<nil>] <nil> truncate <nil>",
	})
	if string(records[3].Key) == string(records[4].Key) {
		t.Fatalf("both truncates have the key %s", records[3].Key)
	}
}

func TestTextFormatsNameTheRowsOfATruncate(t *testing.T) {
	t.Parallel()
	const sql = twoOrders + "UPDATE north.orders SET qty = 11; COMMIT; TRUNCATE TABLE south.orders;"
	l := played(t, sql, byRegion, "VirtualColumn~orders~SCN", "output~file~synch~{table}.csv~record~CSV")
	records, err := csv.NewReader(strings.NewReader(l.Read("orders.csv"))).ReadAll()
	l.Must(err)
	var got []string
	for _, cells := range records[3:] {
		got = append(got, cells[1]+" "+cells[6]+" "+cells[slices.Index(records[0], "absent")])
	}
	l.same(got, []string{`update {"ID":1,"region":"NORTH"} ["before_SCN"]`, `truncate {"region":"SOUTH"} `})

	l = played(t, sql, byRegion, "output~file~synch~all.xml~record~XML")
	xmllint := exec.CommandContext(t.Context(), require.Program(t, "xmllint", "libxml2-utils"), "--schema", "../../docs/messages.xsd",
		"--xpath", `string(//change[@op="truncate"]/key/column[@name="region"])`, l.Path("all.xml"))
	if out, err := xmllint.Output(); err != nil || strings.TrimSpace(string(out)) != "SOUTH" {
		t.Fatalf("xmllint gives %s, %v", out, err)
	}
}

// runScript has the sqlite3 program run changes.sql between two scripts, and returns its lines.
func (l *load) runScript(setup, query string) []string {
	l.t.Helper()
	sqlite := exec.CommandContext(l.t.Context(), require.Program(l.t, "sqlite3", "sqlite3"), "-bail")
	script := strings.ReplaceAll(l.Read("changes.sql"), "TIMESTAMP '", "'") // SQLite has no such literal
	sqlite.Stdin = strings.NewReader(setup + "\n" + script + query)
	out, err := sqlite.CombinedOutput()
	if err != nil {
		l.t.Fatalf("sqlite3: %v: %s", err, out)
	}
	return strings.Fields(string(out))
}

const toScript = "output~file~synch~changes.sql~record~SQL"

func TestStatementsKeepToTheirSchemaAndScope(t *testing.T) {
	t.Parallel()
	l := played(t, "CREATE TABLE north.notes (n NUMBER(3));"+twoOrders+`INSERT INTO north.notes VALUES (1), (2); UPDATE north.notes SET n = 3 WHERE n = 1;
		DELETE FROM north.notes WHERE n = 2; COMMIT; TRUNCATE TABLE south.orders;`, toScript,
		"MapTable~*.ORDERS~orders,a.orders", "VirtualColumn~orders~Schema_Name~region", "MapKey~orders~region,ID",
		"MapTable~SOUTH.ORDERS~log,b.orders~Audit", "MapKey~log~ROWID", "VirtualColumn~NOTES~Action~did")
	l.same(l.runScript(`ATTACH ':memory:' AS a; ATTACH ':memory:' AS b; CREATE TABLE a.orders (id, qty, region); CREATE TABLE notes (n, did);
		CREATE TABLE b.orders (id, qty, audit_id, audit_action, audit_commit_scn, audit_xid, audit_sequence, dbkey, audit_commit_time);`,
		"SELECT * FROM a.orders; SELECT audit_action FROM b.orders; SELECT * FROM notes;"), []string{"1|10|NORTH", "insert", "truncate", "3|update"})
}

func TestStatementsRollUp(t *testing.T) {
	t.Parallel()
	for seed := range uint64(require.Size(2, 40)) {
		f := newFiltered(t, seed)
		table := f.Tables[0]
		var others []string
		for _, c := range table.Columns[1:] {
			others = append(others, c.Name)
		}
		f.lines = []string{"MapTable~" + table.Name + "~kept~Rollup", "MapExclude~kept~" + strings.Join(others, ","), "VirtualColumn~kept~DBKey~was"}
		for _, other := range f.Tables[1:] {
			f.lines = append(f.lines, "Exclude~"+other.FullName())
		}
		l := f.fromRedo(t, seed, toScript)
		var want []string
		for _, h := range rolledUp(f.Workload, table) {
			want = append(want, h.row[0].Text+"|"+h.rowID.String())
		}
		got := l.runScript("CREATE TABLE kept (id PRIMARY KEY, was);", "SELECT * FROM kept;")
		l.same(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
	}
}

func TestMapsOfOneNameHaveTheirOwnIDs(t *testing.T) {
	t.Parallel()
	l := played(t, twoOrders, merged, toFile)
	l.Must(l.server.Exec("UPDATE DBA_TABLES SET IOT_TYPE = 'IOT'")) // so that only their keys name the loaded rows
	l.Succeed("resync", "load.ini", "NORTH.ORDERS", "SOUTH.ORDERS")
	ids, truncates := map[string]bool{}, 0
	for line := range strings.Lines(l.Read("changes.jsonl")) {
		m, err := expect.Parse([]byte(line))
		if l.Must(err); ids[m.ID] {
			t.Fatalf("two messages have the id %s", m.ID)
		}
		ids[m.ID], truncates = true, truncates+strings.Count(line, `"op":"truncate"`)
	}
	if truncates != 2 {
		t.Fatalf("got %d truncates", truncates)
	}
}
