package main

import (
	"fmt"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping"
)

// outline is what check prints, as text or as JSON. It holds no secret.
type outline struct {
	Loader       string   `json:"loader"`
	Source       []string `json:"source"`
	Dictionaries []string `json:"dictionaries,omitempty"`
	Start        string   `json:"start"`
	Target       string   `json:"target"`
	Delivery     string   `json:"delivery"`
	Lanes        []string `json:"lanes,omitempty"`
	Policies     []policy `json:"policies"`
	Position     string   `json:"position"`
	Checkpoint   struct {
		Transactions int     `json:"transactions"`
		Seconds      float64 `json:"seconds"`
	} `json:"checkpoint"`
	Memory  int64    `json:"memory_bytes"`
	State   string   `json:"state"`
	Metrics string   `json:"metrics,omitempty"`
	Rights  []string `json:"rights,omitempty"`
	// Maps is nil where only the database can list the tables. Lines then stands in.
	Maps     []mapOutline `json:"maps"`
	Lines    []note       `json:"lines,omitempty"`
	Notes    []note       `json:"notes"`
	Untested []string     `json:"untested,omitempty"`
	Ready    *readiness   `json:"ready,omitempty"`
	Error    string       `json:"error,omitempty"`
}

// policy is an On_ directive that bears on this source and target.
type policy struct {
	Directive string `json:"directive"`
	Value     string `json:"value"`
	Meaning   string `json:"meaning"`
}

// readiness is where a run would begin.
type readiness struct {
	SCN     uint64   `json:"scn"`
	Bytes   int64    `json:"bytes,omitempty"`
	Loading []string `json:"loading,omitempty"`
	// LoadingMaps are loaded without the other maps of their tables.
	LoadingMaps []string `json:"loading_maps,omitempty"`
}

type mapOutline struct {
	Table       string          `json:"table"`
	Map         string          `json:"map"`
	Destination string          `json:"destination"`
	Action      string          `json:"action"`
	Key         []string        `json:"key"`
	ByRowID     bool            `json:"by_rowid,omitempty"`
	Filters     []string        `json:"filters,omitempty"`
	Columns     []columnOutline `json:"columns"`
	Excluded    []string        `json:"excluded,omitempty"`

	label string
}

type columnOutline struct {
	Name string `json:"name"`
	Type string `json:"type"`
	mapping.Origin
}

// outline takes a nil mapper where the tables are not known.
func (s *setup) outline(mapper *mapping.Mapper) *outline {
	plan := s.Plan
	o := &outline{
		Loader: plan.Name, Source: sourceOf(plan).describe(s), Start: describeStart(plan.Start), Position: s.Target.Home(),
		Policies: policies(plan, mapper == nil || mapper.Updates()), Memory: plan.Memory, State: display(plan.State), Metrics: plan.Metrics.Address,
	}
	o.Target, o.Delivery = s.describeTarget()
	o.Lanes = s.describeLanes()
	o.Checkpoint.Transactions, o.Checkpoint.Seconds = plan.Checkpoint.Transactions, plan.Checkpoint.Interval.Seconds()
	for _, path := range plan.Input.Dictionaries {
		o.Dictionaries = append(o.Dictionaries, display(path.Path))
	}
	if mapper == nil {
		for _, line := range plan.TableLines {
			o.Lines = append(o.Lines, note{At: line.At.String(), Text: line.Line})
		}
		return o
	}
	o.Maps = make([]mapOutline, len(mapper.Maps))
	for i, m := range mapper.Maps {
		o.Maps[i] = outlineOf(m, mapper.Destinations[i], mapper.Describe(m))
	}
	return o
}

func outlineOf(m *change.Map, destination string, description mapping.Description) mapOutline {
	o := mapOutline{
		Table: m.Source.FullName(), Map: m.Name, label: m.Label(), Destination: destination, Key: []string{}, ByRowID: m.ByRowID,
		Action:  [...]grammar.Action{change.Replicate: grammar.Replicate, change.Rollup: grammar.Rollup, change.Audit: grammar.Audit}[m.Action].String(),
		Filters: description.Filters, Excluded: description.Excluded,
	}
	for _, i := range m.Key {
		o.Key = append(o.Key, m.Columns[i].Name)
	}
	for i, column := range m.Columns {
		o.Columns = append(o.Columns, columnOutline{Name: column.Name, Type: column.Declared, Origin: description.Origins[i]})
	}
	return o
}

func policies(plan *grammar.Plan, updates bool) []policy {
	all := []policy{{"On_Error", "stop", "a row that the target rejects stops the run"}}
	if d := plan.Discards; d.On {
		all[0].Value, all[0].Meaning = "discard", fmt.Sprintf("a row that the target rejects waits in %s, up to %d of them", display(d.Path), d.Limit)
	}
	if plan.Output.Kind == grammar.OutputSQL && updates {
		all = append(all, [...]policy{
			grammar.MissingError:  {"On_Missing", "error", "an update or delete that finds no row is rejected"},
			grammar.MissingInsert: {"On_Missing", "insert", "an update that finds no row inserts it; such a delete is only counted"},
			grammar.MissingIgnore: {"On_Missing", "ignore", "an update or delete that finds no row is only counted"},
		}[plan.OnMissing])
	}
	all = append(all, [...]policy{
		grammar.TruncateApply:  {"On_Truncate", "apply", "a truncate empties a Replicate map; Rollup skips it, and Audit records it"},
		grammar.TruncateStop:   {"On_Truncate", "stop", "the run stops before a truncate"},
		grammar.TruncateIgnore: {"On_Truncate", "ignore", "the target keeps the rows of a truncated table"},
	}[plan.Mapping.OnTruncate])
	return append(all, [...]policy{
		grammar.DDLFollow: {"On_DDL", "follow", "the target follows a change to a table's columns"},
		grammar.DDLStop:   {"On_DDL", "stop", "the run stops before a change to a table's columns or key"},
		grammar.DDLIgnore: {"On_DDL", "ignore", "the target is not altered for a change to a table's columns, nor told of it"},
	}[plan.OnDDL])
}

func describeStart(start grammar.Start) string {
	switch start.Kind {
	case grammar.StartSnapshot:
		return "with a load of the whole tables"
	case grammar.StartNow:
		return "after what the source holds then"
	case grammar.StartSCN:
		return fmt.Sprintf("with the commits after SCN %d", start.SCN)
	case grammar.StartTime:
		return "with the commits from " + start.Time.Format(time.RFC3339)
	default:
		return "with the earliest change at hand"
	}
}
