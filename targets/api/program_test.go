package api

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/targettest"
)

func TestExampleProgramSuite(t *testing.T) {
	example, err := filepath.Abs("../../controlfiles/receiver/append.sh")
	must(t, err)
	targettest.Run(t, func(t *testing.T) targettest.Fixture {
		plan := newPlan(t, grammar.API{Program: []string{example, "out"}})
		return targettest.Fixture{
			New: func() change.Target { return newTarget(t, plan) },
			Table: func(m *change.Map) []targettest.Row {
				data, _ := os.ReadFile(filepath.Join(plan.Dir, "out"))
				return targettest.Replay(t, m, slices.Collect(bytes.Lines(data)), false, true)
			},
			Repeats: true, WriteOnly: true,
		}
	})
}

// answering returns a script that runs a command for each checkpoint line, with its key in $key.
func answering(command string) string {
	return `while read -r word key; do if [ "$word" = checkpoint ]; then ` + command + "; fi; done"
}

func shell(t *testing.T, script string) *grammar.Plan {
	return newPlan(t, grammar.API{Program: []string{"sh", "-c", script}})
}

func TestOnlyTheRightAnswerIsAReceipt(t *testing.T) {
	for script, want := range map[string]struct {
		kind change.Kind
		fact string
	}{
		"exit 0":                                        {change.Stop, "ended (exit status 0) before"},
		answering("exit 3"):                             {change.Stop, "(exit status 3) before it had answered for the 2 changes"},
		answering("exit 75"):                            {change.Passing, "exit status 75"},
		answering("kill -9 $$"):                         {change.Stop, "signal: killed"},
		answering(`echo "retry $key no db"`):            {change.Passing, `"no db"`},
		answering(`echo "error $key bad id"`):           {change.Stop, `"bad id"`},
		answering("echo ok " + strings.Repeat("0", 32)): {change.Stop, "answered for 0000"},
	} {
		wantError(t, newTarget(t, shell(t, script)).Write(t.Context(), transactions(2, 1)), want.kind, want.fact)
	}
}

func TestSilentProgramIsKilled(t *testing.T) {
	for script, rows := range map[string]int{"cat >/dev/null; sleep 600": 1, answering("echo ok"): 1, "sleep 600": 2000} {
		plan := shell(t, script)
		plan.Output.API.Timeout = 50 * time.Millisecond
		wantError(t, newTarget(t, plan).Write(t.Context(), transactions(1, rows)), change.Passing, "within 50ms", `"ok KEY"`)
	}
}

func TestProgramStartsAnewAfterAFault(t *testing.T) {
	plan := shell(t, `[ -e ran ] || { : >ran; exit 75; }; `+answering(`echo "$REDOLOAD_LOADER" >>log; echo "ok $key"`))
	target := newTarget(t, plan)
	wantError(t, target.Write(t.Context(), transactions(1, 1)), change.Passing)
	must(t, target.Write(t.Context(), transactions(1, 1)))
	must(t, target.Write(t.Context(), transactions(2, 1)))
	must(t, target.Close())
	if log, _ := os.ReadFile(filepath.Join(plan.Dir, "log")); string(log) != "suite\nsuite\n" {
		t.Errorf("got %q", log)
	}
}

func TestProgramThatPrintsMuchDoesNotBlock(t *testing.T) {
	var printed bytes.Buffer
	target, err := New(shell(t, `while read -r line; do case $line in checkpoint*) echo "ok ${line#* }";; *) echo "$line";; esac; done`), &printed)
	must(t, err)
	must(t, target.Write(t.Context(), transactions(1, 1000)))
	must(t, target.Close())
	if n := strings.Count(printed.String(), "\n"); n != 1000 {
		t.Errorf("%d lines were passed on", n)
	}
}

func TestProgramThatCannotStartOrEndsBadly(t *testing.T) {
	missing := newTarget(t, newPlan(t, grammar.API{Program: []string{"./no-such-program"}}))
	wantError(t, missing.Probe(t.Context(), nil), change.Stop, "no-such-program", "executable")
	wantError(t, missing.Write(t.Context(), transactions(1, 1)), change.Stop, "no-such-program", "executable")

	target := newTarget(t, shell(t, answering(`echo "ok $key"`)+"; exit 4"))
	must(t, target.Write(t.Context(), transactions(1, 1)))
	wantError(t, target.Close(), change.Stop, "exit status 4")
}
