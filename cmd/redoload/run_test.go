package main

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

// BenchmarkRedoToJSON runs within the test's process, so that -cpuprofile sees it.
// Point TMPDIR at a memory file system. The figures come from regress/bench.
func BenchmarkRedoToJSON(b *testing.B) { benchmarkRun(b, "") }

// BenchmarkMaps adds a filter and two computed columns.
func BenchmarkMaps(b *testing.B) { benchmarkRun(b, model.BenchmarkMaps) }

func benchmarkRun(b *testing.B, lines string) {
	const rows = 500_000
	dir := b.TempDir()
	workload, err := model.New(model.Benchmark(1, rows))
	if err != nil {
		b.Fatal(err)
	}
	load, err := redolog.Generate(dir, workload, redolog.Benchmark())
	if err != nil {
		b.Fatal(err)
	}
	if err := os.WriteFile(load.ControlFile, []byte(redolog.ControlFile(workload, redolog.Benchmark())+lines), 0o600); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		b.StopTimer()
		_, _ = os.RemoveAll(filepath.Join(dir, "load.state")), os.RemoveAll(filepath.Join(dir, "changes.jsonl"))
		b.StartTimer()
		a := &app{stdout: io.Discard, stderr: os.Stderr}
		if code := a.execute(b.Context(), []string{"run", "--quiet", load.ControlFile}); code != exitDone {
			b.Fatalf("exit %d", code)
		}
	}
	b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "changes/s")
}
