package catalog

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/loader/change"
)

// format1 must open in every release. Never edit it.
const format1 = `{"format":1,"charset":"WE8MSWIN1252","dbtimezone":"+02:00","connected":true,"reloaded":100,"versions":[` +
	`{"since":100,"until":200,"owner":"SHOP","name":"PART","columns":[{"name":"ID","type":"number","declared":"NUMBER","scale":-127,"not_null":true}],` +
	`"key":[0],"constraint":{"name":"PK","columns":["ID"]},"stored":[0,-1],"unused":[1],"objects":[7],"data_objects":[8]},` +
	`{"since":200,"owner":"SHOP","name":"PART","columns":[{"name":"ID","type":"number","declared":"NUMBER","scale":-127,"not_null":true},` +
	`{"name":"A","type":"varchar","declared":"VARCHAR2(5)","length":5,"charset":178},` +
	`{"name":"T","type":"timestamp_local","declared":"TIMESTAMP(3) WITH LOCAL TIME ZONE","scale":3,"zone":"+02:00"}],` +
	`"key":[0],"constraint":{"name":"PK","columns":["ID"]},"stored":[0,-1,1,2],"unused":[1],"virtual":["V"],"objects":[7],"data_objects":[8]}]}`

func storedAs(value string) map[string]json.RawMessage {
	return map[string]json.RawMessage{"table/SHOP.PART": json.RawMessage(value), "map/X": json.RawMessage(`"another's"`)}
}

func TestFormat1(t *testing.T) {
	c := must(New(selection("PART"), nil, "ORCL", storedAs(format1)))
	old, now := c.Object(7, 50), c.Named("SHOP", "PART", 200)
	if layout(old) != "ID NUMBER! key[0] stored[0 -1]" || now.Table.Database != "ORCL" || c.Records(200) != nil ||
		layout(now) != "ID NUMBER!, A VARCHAR2(5), T TIMESTAMP(3) WITH LOCAL TIME ZONE key[0] stored[0 -1 1 2]" {
		t.Errorf("got %s, then %s", layout(old), layout(now))
	}
	if _, offset := time.Unix(0, 0).In(now.Table.Columns[2].Zone).Zone(); offset != 7200 || c.Selects("SYSTEM", "PART") {
		t.Errorf("got the offset %d, or lost that the tables are a database's", offset)
	}
	if got := string(c.tables[name{"SHOP", "PART"}].encode(c.connected)); got != format1 {
		t.Errorf("wrote it again as\n%s", got)
	}
}

func TestRecordsFollowTheVersions(t *testing.T) {
	c := shop()
	must(play(t, c, "alter table part add a date", nil))
	restored := must(New(c.selection, nil, "ORCL", storedAs(string(c.Records(150)[0].Value))))
	for _, scn := range []uint64{199, 200} {
		if got, want := layout(restored.Object(7, scn)), layout(c.Object(7, scn)); got != want {
			t.Errorf("at %d got %s, want %s", scn, got, want)
		}
	}
	if records := restored.Records(201); len(records) != 1 || strings.Count(string(records[0].Value), `"since"`) != 1 {
		t.Errorf("the old version stays: %s", records)
	}
	must(restored.Apply(DDL{Owner: "SHOP", SQL: "drop table part", SCN: 300}, nil))
	if records := restored.Records(250); len(records) != 1 || restored.Object(7, 299) == nil || restored.Object(7, 300) != nil || restored.Tables() != nil {
		t.Errorf("after the drop: %s", records)
	}
	if records := restored.Records(301); len(records) != 1 || records[0].Value != nil || len(restored.Objects()) != 0 {
		t.Errorf("the dropped table stays: %s", records)
	}
}

func TestATableThatIsNoLongerSelectedLeaves(t *testing.T) {
	c := must(New(selection("SHOP.* -PART"), nil, "", storedAs(format1)))
	if records := c.Records(0); len(records) != 1 || records[0].Key != "table/SHOP.PART" || records[0].Value != nil || c.Tables() != nil {
		t.Errorf("got %s", records)
	}
}

func TestRecordsThatCannotBeRead(t *testing.T) {
	for value, want := range map[string]change.Kind{
		`{"format":2,"versions":"other"}`: change.Stop,
		`{"format":1}`:                    change.Damaged,
		format1[:50]:                      change.Damaged,
		strings.Replace(format1, `"key":[0]`, `"key":[4]`, 1): change.Damaged,
		strings.Replace(format1, `"number"`, `"numeral"`, 1):  change.Damaged,
	} {
		if _, err := New(selection("PART"), nil, "", storedAs(value)); err == nil || change.KindOf(err) != want {
			t.Errorf("%.60s: got %v", value, err)
		}
	}
}
