package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping"
	"github.com/redoload/redoload/loader/monitor"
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
	cmd.Flags().BoolVar(&connect, "connect", false, "also check the source, the target and the position")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := a.withBoth(args[0])
		if err != nil {
			return err
		}
		var out sheet
		s.describeSettings(&out)
		if s.tables != nil {
			tables, err := s.tables()
			if err == nil {
				err = s.describeMaps(&out, tables)
			}
			if err != nil {
				return err
			}
		} else if !connect {
			s.describeSelection(&out)
		}
		s.describeNotes(&out)
		if err := out.print(a.stdout); err != nil || !connect {
			return err
		}
		return s.checkConnected(cmd.Context(), a.stdout)
	}
	return cmd
}

func (s *setup) checkConnected(ctx context.Context, stdout io.Writer) error {
	s.Plan.InputFailure.Tries = 1
	opened, err := s.Check(ctx)
	var out sheet
	if err == nil && s.tables == nil {
		err = s.describeMaps(&out, opened.Tables)
	}
	if target, ok := s.Target.(interface{ Untested() []string }); ok {
		for _, what := range target.Untested() {
			out.line("not tested: " + what)
		}
	}
	if target, ok := s.Target.(interface{ Findings() []string }); ok {
		for _, finding := range target.Findings() {
			out.line("note: " + finding)
		}
	}
	if err != nil {
		return errors.Join(err, out.print(stdout))
	}
	out.line()
	out.line(fmt.Sprintf("Source and target are ready. A run would deliver the commits after SCN %d.", opened.Progress.SCN))
	if opened.Bytes > 0 {
		out.line("It has " + humanize.IBytes(uint64(opened.Bytes)) + " to read.")
	}
	if len(opened.Loading) > 0 {
		out.line("It would load " + monitor.Count(len(opened.Loading), "table") + " whole.")
	}
	return out.print(stdout)
}

// describeSelection stands in for the tables, which only the database can list.
func (s *setup) describeSelection(out *sheet) {
	for _, pattern := range s.Plan.Selection.Tables {
		out.line("tables", pattern.String())
	}
	for _, pattern := range s.Plan.Selection.Excludes {
		out.line("but not", pattern.String())
	}
	out.line("", "--connect lists them, each with its key and where it goes")
}

func (s *setup) describeSettings(out *sheet) {
	plan := s.Plan
	target, promise := s.describeTarget()
	out.line("loader", plan.Name)
	for _, source := range s.describeSource() {
		out.line("source", source)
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

func describeKafka(settings grammar.Kafka, messages grammar.Messages) (target, promise string) {
	promise = map[grammar.Model]string{
		grammar.Flush:       "after a crash the last checkpoint may repeat, whole or in part",
		grammar.Transaction: "after a crash the last checkpoint may repeat, only whole (for read_committed consumers)",
		grammar.ExactlyOnce: "nothing repeats after a crash (for read_committed consumers)",
	}[settings.Model]
	if settings.Split {
		promise += "; a transaction that is too large goes in parts"
	}
	target = fmt.Sprintf("Kafka at %s, %s, model %s", strings.Join(settings.Brokers, ","), messages.Format, settings.Model)
	switch {
	case messages.PerTransaction && settings.TopicPerTable():
		target += "; the topic depends on the table, so each topic gets one message with its share of a transaction"
	case messages.PerTransaction:
		target += "; one message for each transaction"
	case settings.Tombstones:
		target += "; a tombstone follows each delete"
	}
	return target, promise
}

func (s *setup) describeMaps(out *sheet, tables []*change.Table) error {
	mapper, err := mapping.New(s.Plan, tables, s.Target)
	if err != nil {
		return err
	}
	out.line()
	out.line("table", "goes to", "key", "columns")
	for i, m := range mapper.Maps {
		var key []string
		for _, column := range m.Key {
			key = append(key, m.Columns[column].Name)
		}
		if m.ByRowID {
			key = []string{"ROWID"}
		} else if len(key) == 0 {
			key = []string{"(none)"}
		}
		out.line(m.Source.FullName(), mapper.Destinations[i], strings.Join(key, ", "), strconv.Itoa(len(m.Columns)))
	}
	if target, ok := s.Target.(interface{ NotesOn([]*change.Map) []string }); ok {
		for i, note := range target.NotesOn(mapper.Maps) {
			if i == 0 {
				out.line()
			}
			out.line("note: " + note)
		}
	}
	return nil
}

func (s *setup) describeNotes(out *sheet) {
	var notes []string
	onLines := s.Plan.Notes
	if target, ok := s.Target.(interface{ Notes() []grammar.Note }); ok {
		onLines = slices.Concat(onLines, target.Notes())
	}
	for _, note := range onLines {
		notes = append(notes, fmt.Sprintf("%s: %s", note.At, note.Text))
	}
	notes = append(notes, s.assumed...)
	if s.Plan.Input.Oracle.HostZone == nil {
		notes = append(notes, "the database host's clock is taken to be "+map[grammar.InputKind]string{
			grammar.InputRedo:      "UTC, unless the logs say otherwise (from Oracle 23 they do)",
			grammar.InputLogMiner:  "at its present offset, which summer time changes",
			grammar.InputSavedRows: "UTC",
		}[s.Plan.Input.Kind]+"; oracle~timezone sets it")
	}
	if len(notes) > 0 {
		out.line()
	}
	for _, note := range notes {
		out.line("note: " + note)
	}
}
