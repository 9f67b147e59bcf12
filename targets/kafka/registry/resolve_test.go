package registry

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/broker"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/avrocheck"
	"github.com/redoload/redoload/regress/registryrig"
)

func decimal(precision, scale int) string {
	return fmt.Sprintf(`{"type":"bytes","logicalType":"decimal","precision":%d,"scale":%d}`, precision, scale)
}

func TestChangedSchemas(t *testing.T) {
	java := avrocheck.Start(t)
	const millis, micros = `{"type":"long","logicalType":"local-timestamp-millis"}`, `{"type":"long","logicalType":"local-timestamp-micros"}`
	for _, test := range []struct{ old, next, reason string }{
		{`"int"`, `"long"`, ""},
		{decimal(8, 2), decimal(12, 2), ""},
		{`"long"`, `"int"`, "MISSING_UNION_BRANCH"},
		{`"long"`, decimal(19, 0), "MISSING_UNION_BRANCH"},
		{decimal(8, 2), decimal(10, 4), "EMP.PAY was a decimal of scale 2 and is now a decimal of scale 4"},
		{decimal(8, 2), `"string"`, "EMP.PAY was a decimal of scale 2 and is now string"},
		{millis, micros, "EMP.PAY was local-timestamp-millis and is now local-timestamp-micros"},
	} {
		t.Run(test.old+" to "+test.next, func(t *testing.T) {
			registry := registryrig.Start(t, java)
			fresh := func() *Client { return client(t, broker.Registry{}, registry.URL) }
			old, next := row(test.old), row(test.next)
			wantID(t, fresh(), old, 1)
			id, err := fresh().Try(t.Context(), next)
			if id != nil || (err == nil) != (test.reason == "") || len(registry.Subjects()[old.Subject]) != 1 {
				t.Fatalf("the trial gave %v, %v, and left %v", id, err, registry.Subjects())
			}
			if test.reason != "" {
				wantError(t, fresh(), next, change.Stop, test.reason, old.Of, old.Subject, `{"compatibility":"NONE"}`)
				registry.SetLevel(old.Subject, "NONE")
			}
			wantID(t, fresh(), next, 2)
			registry.SetLevel(old.Subject, "BACKWARD")
			wantID(t, fresh(), old, 1) // as after a crash before the DDL's checkpoint
			wantID(t, fresh(), next, 2)
		})
	}

	t.Run("a transaction keeps the tables that have gone", func(t *testing.T) {
		registry := registryrig.Start(t, java)
		of := func(tables ...string) Schema {
			for i, name := range tables {
				tables[i] = strings.Replace(row(`"int"`).Text, "EMP", name, 1)
			}
			return Schema{Subject: "all-value", Text: `{"type":"record","name":"Transaction","fields":[{"name":"id","type":"string"},` +
				`{"name":"changes","type":{"type":"array","items":[` + strings.Join(tables, ",") + `]}}]}`}
		}
		for id, s := range []Schema{of("B"), of("A", "B", "C"), of("B", "C")} {
			wantID(t, client(t, broker.Registry{}, registry.URL), s, uint32(id+1))
			wantID(t, client(t, broker.Registry{LookupOnly: true}, registry.URL), s, uint32(id+1))
		}
		latest := registry.Subjects()["all-value"][2]
		if a, b, c := strings.Index(latest, `"A"`), strings.Index(latest, `"B"`), strings.Index(latest, `"C"`); b > c || c > a {
			t.Errorf("the branches are not B, C and A: %s", latest)
		}
	})
}

func TestLookupOnly(t *testing.T) {
	registry, s := registryrig.Start(t, nil), row(`"int"`)
	c := client(t, broker.Registry{LookupOnly: true}, registry.URL)
	if wantError(t, c, s, change.Stop, s.Subject, s.Text); len(registry.Subjects()) > 0 {
		t.Fatal("a schema was registered")
	}
	wantID(t, client(t, broker.Registry{}, registry.URL), s, 1)
	wantID(t, c, s, 1)
}
