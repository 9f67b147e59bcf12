package main

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/mapping"
	"github.com/redoload/redoload/loader/monitor"
)

const (
	// fewMaps is the most that are shown with all their columns.
	fewMaps = 10
	// fewItems is the most tables that a list names, or that a note is repeated for.
	fewItems = 3
)

// text lays the plan out for people. With whole, it leaves nothing out for being long.
func (o *outline) text(whole bool) *sheet {
	out := new(sheet)
	o.addSettings(out)
	switch {
	case o.Maps == nil:
		out.line()
		for _, line := range o.Lines {
			out.line(line.At, oneLine(line.Text))
		}
		out.line("--connect lists the tables, each with its key, its columns and where it goes.")
	case whole || len(o.Maps) <= fewMaps:
		for _, m := range o.Maps {
			m.addInFull(out)
		}
	default:
		o.addOverview(out)
	}
	if len(o.Notes)+len(o.Untested) > 0 {
		out.line()
	}
	for _, n := range o.Notes {
		n.addTo(out, whole)
	}
	for _, what := range o.Untested {
		out.line("not tested: " + what)
	}
	if ready := o.Ready; ready != nil {
		out.line()
		out.line(fmt.Sprintf("Source and target are ready. A run would deliver the commits after SCN %d.", ready.SCN))
		if ready.Bytes > 0 {
			out.line("It has " + humanize.IBytes(uint64(ready.Bytes)) + " to read.")
		}
		if len(ready.Loading) > 0 {
			out.line("It would load " + monitor.Count(len(ready.Loading), "table") + " whole.")
		}
		if len(ready.LoadingMaps) > 0 {
			out.line("It would load " + monitor.Count(len(ready.LoadingMaps), "map") + " alone: " + strings.Join(ready.LoadingMaps, ", ") + ".")
		}
	}
	return out
}

func (o *outline) addSettings(out *sheet) {
	each := func(name string, texts []string) {
		for _, text := range texts {
			out.line(name, text)
		}
	}
	out.line("loader", o.Loader)
	each("source", o.Source)
	each("dictionary", o.Dictionaries)
	out.line("start", o.Start+", if there is no position")
	out.line("target", o.Target)
	if o.Lanes == nil {
		out.line("delivery", "committed work only, in commit order; "+o.Delivery)
	} else {
		out.line("delivery", "committed work only, in commit order for each key; "+o.Delivery)
		each("lanes", o.Lanes)
	}
	for _, p := range o.Policies {
		out.line(p.Directive, p.Value+": "+p.Meaning)
	}
	out.line("position", "in "+o.Position)
	interval := time.Duration(math.Round(o.Checkpoint.Seconds * float64(time.Second)))
	out.line("checkpoint", fmt.Sprintf("every %d transactions or %s", o.Checkpoint.Transactions, interval))
	out.line("memory", humanize.IBytes(uint64(o.Memory))+" for buffered changes; the rest spills to the state folder")
	out.line("state", o.State)
	if o.Metrics != "" {
		out.line("metrics", "http://"+o.Metrics+"/metrics")
	}
	each("rights", o.Rights)
}

func (m *mapOutline) addInFull(out *sheet) {
	out.line()
	out.line(m.label + " goes to " + m.Destination)
	out.line("  action", m.Action+": "+map[string]string{
		grammar.Replicate.String(): "every change",
		grammar.Rollup.String():    "every change but deletes and truncates",
		grammar.Audit.String():     "a new row for each change",
	}[m.Action])
	out.line("  key", m.key())
	m.addShape(out, true)
}

func (m *mapOutline) key() string {
	if m.ByRowID {
		return "ROWID"
	}
	return cmp.Or(strings.Join(m.Key, ", "), "(none)")
}

// addShape lists the filters and the columns. Without all, it leaves out the columns that are as the table has them.
func (m *mapOutline) addShape(out *sheet, all bool) {
	for _, filter := range m.Filters {
		out.line("  filter", oneLine(filter))
	}
	heading := "  columns"
	for _, c := range m.Columns {
		if all || c.Origin != (mapping.Origin{}) {
			out.line(heading, c.Name, c.Type, c.origin())
			heading = ""
		}
	}
	if len(m.Excluded) > 0 {
		out.line("  excluded", strings.Join(m.Excluded, ", "))
	}
}

func (c *columnOutline) origin() string {
	var parts []string
	for _, part := range [][2]string{{"renamed from ", c.RenamedFrom}, {"masked by ", c.Mask}, {"computed as ", c.Computed}, {"virtual: ", string(c.Virtual)}} {
		if part[1] != "" {
			parts = append(parts, part[0]+oneLine(part[1]))
		}
	}
	return strings.Join(parts, ", ")
}

// oneLine keeps an expression's tabs from starting cells.
func oneLine(text string) string { return strings.ReplaceAll(text, "\t", " ") }

// addOverview gives each map a line, and then shows once each way in which the control file has shaped any.
func (o *outline) addOverview(out *sheet) {
	out.line()
	out.line("table", "goes to", "action", "key", "columns")
	var shapes []string
	labels := map[string][]string{}
	for _, m := range o.Maps {
		out.line(m.label, m.Destination, m.Action, m.key(), strconv.Itoa(len(m.Columns)))
		var own sheet
		m.addShape(&own, false)
		if shape := own.text.String(); shape != "" {
			if labels[shape] == nil {
				shapes = append(shapes, shape)
			}
			labels[shape] = append(labels[shape], m.label)
		}
	}
	for _, shape := range shapes {
		out.line()
		out.line(someOf(labels[shape]))
		out.text.WriteString(shape)
	}
	out.line()
	out.line(monitor.Count(len(o.Maps), "map") + ". --all lists the columns that are as their table has them, too.")
}

func someOf(names []string) string {
	if len(names) <= fewItems {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:fewItems], ", "), len(names)-fewItems)
}

func (n *note) addTo(out *sheet, whole bool) {
	start := "note: "
	if n.At != "" {
		start += n.At + ": "
	}
	if !whole && len(n.Alike) >= fewItems {
		out.line(fmt.Sprintf("%s%s (and the like for %d more; --all lists them)", start, n.Text, len(n.Alike)))
		return
	}
	out.line(start + n.Text)
	for _, text := range n.Alike {
		out.line(start + text)
	}
}
