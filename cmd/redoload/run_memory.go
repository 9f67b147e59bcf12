package main

import (
	"os"
	"runtime/debug"

	"github.com/redoload/redoload/grammar"
)

// paceCollector keeps the heap near what is in use, where rows go from files to files. Those ways reuse their
// buffers and leave little garbage, so that the collector seldom runs even then. GOGC overrules it.
func paceCollector(plan *grammar.Plan) {
	in, out := plan.Input.Kind, plan.Output.Kind
	if (in == grammar.InputRedo || in == grammar.InputQueue) && (out == grammar.OutputFile || out == grammar.OutputQueue) && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(30)
	}
}
