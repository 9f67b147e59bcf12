package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping"
)

func (a *app) checkCommand() *cobra.Command {
	var connect bool
	cmd := &cobra.Command{
		Use:     "check FILE",
		Short:   "Read a control file and print its plan",
		Long:    "Read a control file and its dictionary, and print the plan. It uses no network,\nand changes nothing.",
		Example: "  redoload check orders.ini\n  redoload check --connect orders.ini",
		Args:    oneFile,
	}
	cmd.Flags().BoolVar(&connect, "connect", false, "also check the logs' headers, the target and the position")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := a.withBoth(args[0])
		if err != nil {
			return err
		}
		tables := make([]*change.Table, len(s.selected))
		for i, table := range s.selected {
			tables[i] = &table.Table
		}
		mapper, err := mapping.New(s.Plan, tables, s.Target)
		if err != nil {
			return err
		}
		var out sheet
		s.describeSettings(&out)
		describeMaps(&out, mapper)
		s.describeNotes(&out)
		if err := out.print(a.stdout); err != nil || !connect {
			return err
		}
		opened, err := s.Check(cmd.Context())
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(a.stdout, "\nSource and target are ready. A run would read %s of redo, for the commits after SCN %d.\n",
			humanize.IBytes(uint64(opened.Bytes)), opened.Progress.SCN)
		return err
	}
	return cmd
}

func (s *setup) describeSettings(out *sheet) {
	plan := s.Plan
	target, promise := describeTarget(plan)
	out.line("loader", plan.Name)
	for _, path := range plan.Input.Redo.Paths {
		out.line("source", "archived redo logs in "+display(path.Path))
	}
	for _, path := range plan.Input.Dictionaries {
		out.line("dictionary", display(path.Path))
	}
	out.line("start", describeStart(plan.Start)+", if there is no position")
	out.line("target", target)
	out.line("delivery", promise)
	out.line("position", "in "+s.Target.Home())
	out.line("checkpoint", fmt.Sprintf("every %d transactions or %s", plan.Checkpoint.Transactions, plan.Checkpoint.Interval))
	out.line("memory", humanize.IBytes(uint64(plan.Memory))+" for buffered changes; the rest spills to the state folder")
	out.line("state", display(plan.State))
	if needs, ok := s.Target.(interface{ Rights() []string }); ok {
		for _, right := range needs.Rights() {
			out.line("rights", right)
		}
	}
}

func describeStart(start grammar.Start) string {
	switch start.Kind {
	case grammar.StartNow:
		return "after the newest log at hand"
	case grammar.StartSCN:
		return fmt.Sprintf("with the commits after SCN %d", start.SCN)
	case grammar.StartTime:
		return "with the commits from " + start.Time.Format(time.RFC3339)
	default:
		return "with the earliest log"
	}
}

func describeKafka(settings grammar.Kafka) (target, promise string) {
	promise = map[grammar.Model]string{
		grammar.Flush:       "after a crash the last checkpoint may repeat, whole or in part",
		grammar.Transaction: "after a crash the last checkpoint may repeat, only whole (for read_committed consumers)",
		grammar.ExactlyOnce: "nothing repeats after a crash (for read_committed consumers)",
	}[settings.Model]
	return fmt.Sprintf("Kafka at %s, JSON, model %s", strings.Join(settings.Brokers, ","), settings.Model), promise
}

func describeMaps(out *sheet, mapper *mapping.Mapper) {
	out.line()
	out.line("table", "goes to", "key", "columns")
	for i, m := range mapper.Maps {
		var key []string
		for _, column := range m.Key {
			key = append(key, m.Columns[column].Name)
		}
		if len(key) == 0 {
			key = []string{"(none)"}
		}
		out.line(m.Source.FullName(), mapper.Destinations[i], strings.Join(key, ", "), strconv.Itoa(len(m.Columns)))
	}
}

func (s *setup) describeNotes(out *sheet) {
	var notes []string
	for _, note := range s.Plan.Notes {
		notes = append(notes, fmt.Sprintf("%s: %s", note.At, note.Text))
	}
	notes = append(notes, s.dictionary.Assumed...)
	if s.Plan.Input.Oracle.HostZone == nil {
		notes = append(notes, "the database host's clock is taken to be UTC, unless the logs say otherwise "+
			"(from Oracle 23 they do); oracle~timezone sets it")
	}
	if len(notes) > 0 {
		out.line()
	}
	for _, note := range notes {
		out.line("note: " + note)
	}
}
