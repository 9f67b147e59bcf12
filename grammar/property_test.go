package grammar

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/regress/require"
)

// damagedFile draws lines that begin like directives and go on with anything.
func damagedFile() *rapid.Generator[string] {
	starts := []string{"", "oracle~password", "output~kafka~~", "output~sql~~sqlite:", "Object~a.b"}
	for range 5 {
		starts = append(starts, "Filter~T~", "Filter~T~A='", "Mask~T~A~", "MapResult~m~A~A", "MapTable~T~m", "MapKey~m~", "VirtualColumn~m~SCN")
	}
	for _, s := range language() {
		for _, d := range s.directives {
			starts = append(starts, d.keywords, d.keywords+"~")
		}
	}
	piece := rapid.OneOf(rapid.StringN(0, 3, -1), rapid.SampledFrom([]string{
		"~", "~", " ", "\t", "\u00a0", "'", `"`, "''", ",", ".", "*", ":", "@", "=", " ! ", " #", " \\\n", "\\", "\r", "“", "\xff",
		"${", "}", "${RL_ODD}", "${RL_EMPTY}", "${RL_BROKERS}", "${RL_UNSET}", "${RL_HIDDEN}", "${RL_UNSET:-", "load.ini",
		"1", "5s", "64M", "no", "k:1", "HR", "Table_Name", "ExactlyOnce", "2026-03-07", "connect",
		"(", ")", " AND ", " LIKE", "q'[", "]'", "--", "/*", "!=", " ! =", "OLD.", "MASK_HASH(", "A", "Audit", "ROWID", "’",
	}))
	line := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom(starts).Draw(t, "start") + strings.Join(rapid.SliceOfN(piece, 0, 6).Draw(t, "pieces"), "")
	})
	return rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", toFile, toKafka, toSQL, toNowhere}).Draw(t, "sound lines") +
			strings.Join(rapid.SliceOfN(line, 0, 4).Draw(t, "lines"), "\n")
	})
}

func TestAnyTextGivesAPlanOrProblems(t *testing.T) {
	inFolder(t)
	files := damagedFile()
	for _, text := range []string{" ~x", "\t~~1"} {
		write(t, "load.ini", text)
		checkOutcome(t, text)
	}
	for seed := range require.Size(500, 5000) {
		text := files.Example(seed)
		write(t, "load.ini", text)
		checkOutcome(t, text)
	}
}

func checkOutcome(t *testing.T, text string) {
	defer func() {
		if cause := recover(); cause != nil {
			t.Errorf("%q panics: %v", text, cause)
		}
	}()
	plan, err := Load("load.ini")
	if err == nil {
		if plan.Output.Kind == 0 || plan.Name == "" || !filepath.IsAbs(plan.State) || len(plan.Selection.Tables) == 0 {
			t.Errorf("%q gives the incomplete plan %+v", text, plan)
		}
		for _, filter := range plan.Mapping.Filters {
			e := filter.Condition
			if p := e.Problem("T", &expression.Error{Offset: e.Tree.Offset}); p.Line == "" || strings.Contains(p.String()+e.Written, "hunter") {
				t.Errorf("%q gives %q and:\n%s", text, e.Written, p)
			}
		}
		return
	}
	problems, _ := errors.AsType[Problems](err)
	if shown := err.Error(); len(problems) == 0 || strings.Contains(shown, "hunter") || strings.Contains(shown, "lines; split it") {
		t.Errorf("%q gives:\n%s", text, shown)
	}
}

func TestQuotesKeepAnyText(t *testing.T) {
	inFolder(t)
	texts := rapid.StringOf(rapid.RuneFrom([]rune("a é\t~!#'\"\\$},“")))
	for seed := range 60 {
		text, quote := texts.Example(seed), []string{`'`, `"`}[seed%2]
		plan := mustLoad(t, "kafka~property~p~"+quote+strings.ReplaceAll(text, quote, quote+quote)+quote+toKafka)
		same(t, plan.Output.Kafka.Properties[0].Value, text)
		plan = mustLoad(t, "Filter~T~A LIKE'"+strings.ReplaceAll(text, "'", "''")+"'"+toFile)
		same(t, plan.Mapping.Filters[0].Condition.Tree.Args[1].Text, text)
	}
}
