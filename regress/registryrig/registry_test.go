package registryrig

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/avrocheck"
)

func post(r *Registry, subject, schema string) *httptest.ResponseRecorder {
	body, _ := json.Marshal(map[string]string{"schema": schema})
	in, out := httptest.NewRequest(http.MethodPost, "/subjects/"+subject+"/versions", strings.NewReader(string(body))), httptest.NewRecorder()
	in.Header.Set("Content-Type", mediaType)
	r.ServeHTTP(out, in)
	return out
}

func record(name, fields string) string {
	return `{"type":"record","name":"` + name + `","fields":[` + fields + `]}`
}

func TestApacheAvroConfirmsTheVerdicts(t *testing.T) {
	java := avrocheck.Start(t)
	r := Start(t, nil)
	const a, optional = `{"name":"a","type":"int"}`, `,{"name":"b","type":["null","int"],"default":null}`
	of := func(kind string) string { return record("R", `{"name":"a","type":`+kind+`}`) }
	decimal := func(rest string) string { return of(`["null",{"type":"bytes","logicalType":"decimal",` + rest + `}]`) }
	array := func(items string) string { return of(`{"type":"array","items":[` + items + `]}`) }
	enum := func(symbols string) string { return of(`{"type":"enum","name":"E","symbols":[` + symbols + `]}`) }
	for i, test := range []struct {
		change, old, next string
		compatible        bool
	}{
		{"add a field with a default", record("R", a), record("R", a+optional), true},
		{"drop it", record("R", a+optional), record("R", a), true},
		{"add a field without a default", record("R", a), record("R", a+`,{"name":"b","type":["null","int"]}`), false},
		{"drop a field without a default", record("R", a), record("R", ""), true},
		{"rename the record", record("R", a), record("S", a), false},
		{"another namespace", record("x.R", a), record("y.R", a), true},
		{"int to long", of(`"int"`), of(`"long"`), true},
		{"long to int", of(`["null","long"]`), of(`["null","int"]`), false},
		{"long to string", of(`["null","long"]`), of(`["null","string"]`), false},
		{"long to decimal", of(`["null","long"]`), decimal(`"precision":19`), false},
		{"decimal to string", decimal(`"precision":19`), of(`["null","string"]`), true},
		{"required to nullable", of(`"int"`), of(`["null","int"]`), true},
		{"nullable to required", of(`["null","int"]`), of(`"int"`), false},
		{"another scale", decimal(`"precision":9,"scale":2`), decimal(`"precision":12,"scale":4`), true},
		{"another unit", of(`{"type":"long","logicalType":"timestamp-millis"}`), of(`{"type":"long","logicalType":"timestamp-micros"}`), true},
		{"add a branch", array(record("B", a)), array(record("A", a) + "," + record("B", a)), true},
		{"drop a branch", array(record("A", a) + "," + record("B", a)), array(record("B", a)), false},
		{"break a branch", array(record("A", a)), array(record("A", `{"name":"a","type":"string"}`) + "," + record("B", a)), false},
		{"add a symbol", enum(`"X"`), enum(`"X","Y"`), true},
		{"drop a symbol", enum(`"X","Y"`), enum(`"X"`), false},
	} {
		first, second := post(r, strconv.Itoa(i), test.old), post(r, strconv.Itoa(i), test.next)
		if want := map[bool]int{true: http.StatusOK, false: http.StatusConflict}[test.compatible]; first.Code != http.StatusOK || second.Code != want {
			t.Errorf("%s: got %s and %s", test.change, first.Body, second.Body)
		}
		if java.CanRead(t, test.next, test.old) != test.compatible {
			t.Errorf("%s: Apache Avro disagrees", test.change)
		}
	}
}

func TestInvalidSchemasAreRefused(t *testing.T) {
	r := Start(t, nil)
	for _, schema := range []string{
		"", "{", record("A#", ""), record("1ST", ""), record("R", `{"name":"a b","type":"int"}`), record("R", `{"name":"a","type":"Missing"}`),
		record("R", `{"name":"a","type":"int"},{"name":"a","type":"int"}`), record("R", `{"name":"a","type":"int","default":null}`),
		"[" + record("R", "") + "," + record("R", "") + "]",
	} {
		if answer := post(r, "s", schema); answer.Code != http.StatusUnprocessableEntity || !strings.Contains(answer.Body.String(), "42201") {
			t.Errorf("%s: got %s", schema, answer.Body)
		}
	}
}
