package monitor

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestWhereTheTimeGoes(t *testing.T) {
	now := time.Unix(1e9, 0)
	live := NewLive(func() time.Time { return now }, time.Second)
	pass := func(seconds time.Duration, want Times) {
		t.Helper()
		if now = now.Add(seconds * time.Second); live.Figures().Seconds != want {
			t.Fatalf("%+v, want %+v", live.Figures().Seconds, want)
		}
	}
	pass(2, Times{Source: 2})
	live.Enter(Target)
	pass(5, Times{Source: 2, Target: 5})
	now = now.Add(time.Second)
	live.Checkpoint(new(Report), Step{Mapping: 3 * time.Second})
	live.Enter(Idle)
	pass(1, Times{Source: 2, Mapping: 1, Target: 5, Idle: 1}) // what was shown is not taken back
	pass(9, Times{Source: 9, Mapping: 1, Target: 5, Idle: 3}) // a source that stays silent is not idle
	live.Enter(Target)
	pass(3, Times{Source: 9, Mapping: 3, Target: 6, Idle: 3})
}

func TestTablesAreBoundedAndKeepTheirPlace(t *testing.T) {
	live, report := NewLive(time.Now, time.Second), new(Report)
	for i := range 500 {
		report.Tables = append(report.Tables, TableCounts{Table: fmt.Sprint("A.T", i/2), Counts: Counts{Inserts: uint64(min(i/2, 1))}})
	}
	live.Checkpoint(report, Step{})
	report.Tables[0].Deletes = 7
	live.Checkpoint(report, Step{})
	tables := live.Figures().Tables
	if first, last := tables[0], tables[len(tables)-1]; len(tables) != 201 || first.Table != "A.T1" || first.Rows != 2 || last.Table != OtherTables || last.Rows != 105 {
		t.Errorf("%d tables, from %+v to %+v", len(tables), first, last)
	}
}

func TestRetriesHaveASide(t *testing.T) {
	live := NewLive(time.Now, time.Second)
	ctx := WithLive(t.Context(), live)
	CountRetry(ctx)
	CountRetry(AtTarget(ctx))
	CountRetry(AtTarget(ctx))
	if f := live.Figures(); f.SourceRetries != 1 || f.TargetRetries != 2 || f.Retrying != "target" {
		t.Errorf("%+v", f)
	}
	if live.Checkpoint(new(Report), Step{}); live.Figures().Retrying != "" {
		t.Error("still retrying after a checkpoint")
	}
}

func TestRatesLookBackTenSeconds(t *testing.T) {
	now := time.Unix(1e9, 0)
	r := &Recorder{dir: t.TempDir(), live: NewLive(func() time.Time { return now }, time.Second)}
	report := &Report{Tables: []TableCounts{{Table: "A.T"}}}
	for second := range 30 {
		if second < 25 {
			report.Tables[0].Inserts += 100
		}
		now, report.Total = now.Add(time.Second), report.Tables[0].Counts
		r.live.Checkpoint(report, Step{})
		r.update()
	}
	if got := r.record; got.RowRate != 50 || got.Tables[0].Rate != 50 || got.Shares != (Times{Source: 1}) {
		t.Errorf("%+v", got)
	}
}

func TestStoredStatusFiles(t *testing.T) {
	const sample = `{"version":1,"process":41,"host":"h","began":"2026-01-02T03:04:05Z","updated":"2026-01-02T03:04:09Z","scn":77,` +
		`"caught_up":"2026-01-02T03:04:08Z","total":{"inserts":5},"tables":[{"table":"A.T","rows":5,"rows_per_second":1.25}],"spilled_bytes":9}`
	dir := t.TempDir()
	observe := func(text string) (*Record, error) {
		if err := os.WriteFile(filepath.Join(dir, recordFile), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, record, err := Observe(dir)
		return record, err
	}
	for text, want := range map[string]string{`{"version":2,"scn":"x"}`: "has format 2", "": "is damaged", "{}": "is damaged"} {
		if _, err := observe(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
	killed, err := observe(sample)
	if err != nil || killed.SCN != 77 || killed.Spilled != 9 || killed.Tables[0].Rate != 1.25 || *killed.End != (End{Time: killed.Updated, Outcome: Killed}) {
		t.Fatalf("%+v, %v", killed, err)
	}
	StartRecorder(dir, NewLive(time.Now, time.Second)).End(Failed, "no")
	if _, next, err := Observe(dir); err != nil || next.Previous.Outcome != Killed || next.End.Error != "no" || !next.CaughtUp.Equal(killed.CaughtUp) {
		t.Errorf("%+v, %v", next, err)
	}
}

func TestReportFitsEightyColumns(t *testing.T) {
	counts := Counts{Inserts: 123456789, Updates: 2, Deletes: 3, Loaded: 4, Filtered: 5, Missing: 6, Discarded: 7}
	report := Report{Total: counts, Tables: []TableCounts{{Table: "WAREHOUSE.SHIPMENT_LINE_ADJUSTMENTS", Counts: counts}, {Table: "A.T"}}}
	var text strings.Builder
	const want = `table                  inserts updates deletes loaded filtered missing discarded
WAREHOUSE.SHIPMENT_LINE_ADJUSTMENTS
                     123456789       2       3      4        5       6         7
A.T                          0       0       0      0        0       0         0
`
	if err := report.Print(&text); err != nil || !strings.HasPrefix(text.String(), want) {
		t.Errorf("%v\n%s", err, &text)
	}
}
