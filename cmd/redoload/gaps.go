package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redoload/redoload/loader"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
)

// positionAndGaps reads both at one moment.
func (s *setup) positionAndGaps(ctx context.Context) (*change.Position, change.Gaps, error) {
	stored, err := s.Stored(ctx)
	if err != nil {
		return stored.Position, nil, err
	}
	gaps, err := s.Gaps(stored)
	return stored.Position, gaps, err
}

// mapName gives a map's path as "resync" takes it: the table alone where the map has its name.
func mapName(path string) string {
	for i := range len(path) {
		if path[i] == '/' && strings.HasSuffix(path[:i], "."+path[i+1:]) {
			return path[:i]
		}
	}
	return path
}

// addGaps names the maps that may be wrong, and how to settle that.
func (a *app) addGaps(out *sheet, gaps change.Gaps, live bool) {
	if len(gaps) == 0 {
		return
	}
	out.line()
	for _, g := range gaps {
		out.line("gap", g.String())
		out.line("  since", g.Made.Format(time.RFC3339))
		if g.All {
			out.line("  may be wrong", "every table")
			continue
		}
		for i, path := range g.Maps {
			label, name := "", mapName(path)
			if i == 0 {
				label = "  may be wrong"
			}
			if slices.Contains(g.Loading, path) {
				name += ", until its load ends"
			}
			out.line(label, name)
		}
	}
	if slices.ContainsFunc(gaps, change.Gap.AwaitsEnd) {
		out.line("first", "let a run meet the end of that transaction; if none has met it at all,")
		out.line("", a.withFile(`"redoload position FILE --keep-xid XID" takes the skip back`))
	}
	cure := `mend the target, then "redoload position FILE --acknowledge all"`
	if live {
		out.line("cure", a.withFile(`"redoload resync FILE TABLE..." or "redoload compare FILE"`))
		out.line("", a.withFile("or "+cure))
	} else {
		out.line("cure", a.withFile(cure))
	}
}

// acknowledge takes maps out of the gaps on the operator's word.
func (a *app) acknowledge(ctx context.Context, s *setup, names []string) error {
	position, gaps, err := s.positionAndGaps(ctx)
	if err != nil {
		return err
	}
	c := loader.Clearance{All: slices.Contains(names, "all")}
	for _, name := range names {
		before := len(c.Maps)
		for _, g := range gaps {
			for _, path := range g.Maps {
				if strings.EqualFold(path, name) || strings.HasPrefix(strings.ToUpper(path), strings.ToUpper(name)+"/") {
					c.Maps = append(c.Maps, path)
				}
			}
		}
		if len(c.Maps) == before && name != "all" {
			return change.Errorf(change.Misconfigured, "no gap names %s", name).
				WithCure(`give an OWNER.TABLE or OWNER.TABLE/MAP that "redoload status FILE" lists, or all`)
		}
	}
	cleared := 0
	if position != nil {
		c.Serial = position.Serial
		if cleared, err = s.Clear(ctx, c); err != nil {
			return err
		}
	}
	if c.All && cleared > 0 {
		fmt.Fprintln(a.stderr, "Acknowledged: every table counts as right.")
	} else {
		fmt.Fprintf(a.stderr, "Acknowledged %s.\n", monitor.Count(cleared, "map"))
	}
	if slices.ContainsFunc(gaps, change.Gap.AwaitsEnd) {
		fmt.Fprintln(a.stderr, "The gap of a skipped transaction stays until a run has met its end.")
	}
	return nil
}
