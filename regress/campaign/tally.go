package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"
)

// tally counts the faults that hit, in rounds that ended well.
type tally struct {
	hits, rounds    int
	byFault, byPair map[string]int
}

func (t *tally) add(p pair, hits []string) {
	if t.rounds++; t.byFault == nil {
		t.byFault, t.byPair = map[string]int{}, map[string]int{}
	}
	t.hits += len(hits)
	t.byPair[p.String()] += len(hits)
	for _, name := range hits {
		t.byFault[name]++
	}
}

func (t *tally) print(out io.Writer) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "\nfault\thits")
	for _, name := range slices.Sorted(maps.Keys(t.byFault)) {
		fmt.Fprintf(table, "%s\t%d\n", name, t.byFault[name])
	}
	fmt.Fprint(table, "\nto, from")
	for _, from := range sources() {
		fmt.Fprint(table, "\t", from.name)
	}
	for _, to := range targets() {
		fmt.Fprint(table, "\n", to.name)
		for _, from := range sources() {
			fmt.Fprint(table, "\t", t.byPair[pair{from, to}.String()])
		}
	}
	fmt.Fprintln(table)
}
