package main

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping"
)

// note is a remark, and where it has one, the place of its line.
type note struct {
	At   string `json:"at,omitempty"`
	Text string `json:"text"`
	// Alike are the remarks that say the same of other tables.
	Alike []string `json:"alike,omitempty"`
}

// notes returns those on lines in the lines' order, then the target's, then what the plan takes for granted.
func (s *setup) notes(onLines []grammar.Note, remarks []change.Remark, maps []*change.Map) []note {
	var notes []note
	for _, n := range slices.SortedStableFunc(slices.Values(onLines), func(a, b grammar.Note) int { return a.At.Compare(b.At) }) {
		if notes = append(notes, note{Text: n.Text}); n.At.Line != 0 {
			notes[len(notes)-1].At = n.At.String()
		}
	}
	for _, remark := range remarks {
		notes = append(notes, note{At: remark.At, Text: remark.Text})
	}
	notes = gather(notes, maps)
	for _, text := range s.assumed {
		notes = append(notes, note{Text: text})
	}
	if s.Plan.Input.Oracle.HostZone == nil && !s.Plan.Input.Kind.Staged() {
		clock := map[grammar.InputKind]string{
			grammar.InputRedo:      "UTC, unless the logs say otherwise (from Oracle 23 they do)",
			grammar.InputLogMiner:  "at its present offset, which summer time changes",
			grammar.InputXStream:   "at its present offset, which summer time changes",
			grammar.InputSavedRows: "UTC",
		}[s.Plan.Input.Kind]
		if s.Plan.Input.Kind == grammar.InputRedo && s.database != nil {
			clock = "at the offset that it had when the definitions were read, unless the logs say otherwise (from Oracle 23 they do)"
		}
		notes = append(notes, note{Text: "the database host's clock is taken to be " + clock + "; oracle~timezone sets it"})
	}
	return notes
}

// gather makes one note of those that differ only in names: of a table or its map, or of columns in a list at the end.
func gather(notes []note, maps []*change.Map) []note {
	var names []string
	for _, m := range maps {
		names = append(names, m.Label(), m.Source.FullName(), m.Name, m.Target)
	}
	slices.SortFunc(names, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, name := range names {
		pairs = append(pairs, name, "")
	}
	nameless, list := strings.NewReplacer(pairs...), regexp.MustCompile(`: [^ ]+(, [^ ]+)*$`)
	gathered, first := []note{}, map[[2]string]int{}
	for _, n := range notes {
		gist := [2]string{n.At, nameless.Replace(list.ReplaceAllString(n.Text, ""))}
		if i, known := first[gist]; known {
			gathered[i].Alike = append(gathered[i].Alike, n.Text)
		} else {
			first[gist], gathered = len(gathered), append(gathered, n)
		}
	}
	return gathered
}

// idleExcludes says nothing where the tables that are left out cannot be listed: a run does not need them.
func (s *setup) idleExcludes(ctx context.Context) []grammar.Note {
	if len(s.Plan.Selection.Excludes) == 0 {
		return nil
	}
	tables, err := s.excludable(ctx)
	if err != nil {
		return nil
	}
	return mapping.IdleExcludes(s.Plan.Selection, tables)
}
