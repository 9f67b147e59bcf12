package file

import (
	"os"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
)

func TestTableNamesCannotSteerThePath(t *testing.T) {
	r := newRig(t, "{schema}/{table}")
	long := strings.Repeat("é", 64)
	r.maps = []*change.Map{
		table("..", "../x"), table("", ".a b.gz"), table("H", "{n}"), table("H", "%7Bn%7D"), table("H", "-ORDER#$"), table("H", long+"1"), table("H", long+"2"),
	}
	must(t, r.run(transaction(1, 1, r.maps...)))
	cut := "H/" + long[:82] + "~"
	ends := []string{digest(long + "1"), digest(long + "2")}
	r.want(0, "%2E%2E/%2E%2E%2Fx 1", "H/%257Bn%257D 1", "H/%2DORDER#$ 1", "H/%7Bn%7D 1",
		cut+min(ends[0], ends[1])+" 1", cut+max(ends[0], ends[1])+" 1", "_/%2Ea%20b%2Egz 1")
}

func TestDestinations(t *testing.T) {
	long := strings.Repeat("x", 100)
	for _, test := range []struct{ output, a, b, want string }{
		{"all.jsonl", "HR.A", "HR.B", "file out/all.jsonl|file out/all.jsonl"},
		{"{x}.xml~transaction~XML", "HR.A", "HR.B", "file out/{x}.xml as XML transactions"},
		{"{schema}-{date}.jsonl", "HR.A", "HR.B", "file out/HR-{date}.jsonl|file out/HR-{date}.jsonl"},
		{"{schema}.{table}\nfile~rotate~1M", "HR.A", "OE.A", "file out/HR.A_{n}|file out/OE.A_{n}"},
		{"{table}.csv.GZ~record~CSV\nfile~rotate~1M", "HR.A", "HR.B", "file out/A_{n}.csv.GZ as CSV|"},
		{"{table}", "HR.A", "OE.A", "HR.A and OE.A would both go to file out/A"},
		{"{schema}.{table}", "HR.É", "HR.é", "HR.É and HR.é would both go"},
		{"{schema}_{table}", "A_B.C", "A.B_C", "A_B.C and A.B_C would both go"},
		{"{schema}", "HR.A", "hr.B", "HR.A and hr.B would both go"},
		{"{table}{table}{table}", "HR.A", "HR." + long, "longer than 255 bytes"},
		{"all.csv~record~CSV", "HR.A", "HR.B", "{table}"},
	} {
		var maps []*change.Map
		for _, name := range []string{test.a, test.b} {
			owner, name, _ := strings.Cut(name, ".")
			maps = append(maps, table(owner, name, name+"_"))
		}
		names, err := newRig(t, test.output).target().Destinations(maps)
		got := strings.Join(names, "|")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, test.want) || (change.KindOf(err) == change.Misconfigured) == strings.HasPrefix(test.want, "file ") {
			t.Errorf("%s: got %s", test.output, got)
		}
	}
}

func TestHoldsSeesOnlyTheMapsFiles(t *testing.T) {
	for _, output := range [][]string{{"[x]/{table}"}, {"{date}/{table}{n}.gz"}, {"{date}-{table}"}, {"{table}", "file~rotate~1G"}} {
		r := newRig(t, output...)
		must(t, r.run(transaction(1, 1, r.maps[0])))
		must(t, os.RemoveAll(r.plan.State))
		r.put("notes.txt", "text")
		own, err := r.target().Holds(t.Context(), r.maps)
		must(t, err)
		if others, err := r.target().Holds(t.Context(), r.maps[1:]); own == "" || others != "" || err != nil {
			t.Errorf("%s: got %q, and for the other table %q, %v", output, own, others, err)
		}
	}
}
