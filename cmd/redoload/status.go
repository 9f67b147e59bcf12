package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
	"github.com/redoload/redoload/loader/oracle/health"
	"github.com/redoload/redoload/loader/queue"
	fromkafka "github.com/redoload/redoload/loader/source/kafka"
	"github.com/redoload/redoload/loader/source/logminer/live"
)

// status is what the command of that name prints.
type status struct {
	Loader string `json:"loader"`
	// Position is null before the first run, and where it cannot be read.
	Position    *lanedPosition    `json:"position"`
	Input       *queue.Status     `json:"input_queue,omitempty"`
	Output      *queue.Status     `json:"output_queue,omitempty"`
	InputTopic  *fromkafka.Status `json:"input_topic,omitempty"`
	OutputTopic *fromkafka.Status `json:"output_topic,omitempty"`
	Capture     *health.Report    `json:"capture,omitempty"`
	Gaps        change.Gaps       `json:"gaps,omitempty"`
	Error       string            `json:"error,omitempty"`
}

func (a *app) statusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status FILE",
		Short: "Show the position, the loader's queues, and the state of its capture",
		Long: "Show the position and, for a queue that the loader reads or writes, its segments,\n" +
			"its size, and each reader's place and lag; for a topic in the format Native, its last\n" +
			"checkpoint and this loader's lag; for XStream or a downstream database, the capture's\n" +
			"state, the transport's lag and its gaps. It never disturbs a running loader.",
		Example: "  redoload status capture.ini\n  redoload status --json capture.ini",
		Args:    oneFile,
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the status as one JSON object")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := a.withTarget(args[0])
		if err != nil {
			return err
		}
		// Each part is shown even if another cannot be read: a target that is down is when its queue matters most.
		found := status{Loader: s.Plan.Name}
		var badInput, badOutput error
		position, gaps, unread := s.positionAndGaps(cmd.Context())
		if found.Gaps, a.findings = gaps, len(gaps) > 0; unread == nil {
			found.Position, unread = s.withLanes(cmd.Context(), position)
		}
		if s.Plan.Input.Kind == grammar.InputQueue {
			found.Input, badInput = queue.Inspect(s.Plan.Input.Queue.Path)
		}
		if s.Plan.Output.Kind == grammar.OutputQueue {
			found.Output, badOutput = queue.Inspect(s.Plan.Output.Queue.Dir)
		}
		if s.Plan.Input.Kind == grammar.InputKafka {
			found.InputTopic, badInput = fromkafka.Inspect(cmd.Context(), s.Plan.Name, s.Plan.Input.Kafka, position)
		}
		if health.Applies(s.Plan.Input) {
			var scn uint64
			if position != nil {
				scn = live.NeedsFrom(position.Progress)
			}
			found.Capture, badInput = health.Read(cmd.Context(), s.Plan.Input, scn)
		}
		if writesTopic(s.Plan) && change.KindOf(unread) != change.Passing { // its position is in the same cluster
			found.OutputTopic, badOutput = fromkafka.Inspect(cmd.Context(), s.Plan.Name, writtenTopic(s.Plan), nil)
		}
		if err = errors.Join(unread, badInput, badOutput); err != nil {
			found.Error = a.message(err)
		}
		if asJSON {
			return errors.Join(err, json.NewEncoder(a.stdout).Encode(found))
		}
		out := new(sheet)
		if unread == nil {
			out = s.describePosition(found.Position)
		}
		a.addGaps(out, gaps, s.Plan.Input.Live())
		addCapture(out, found.Capture, args[0])
		addQueue(out, "reads", found.Input)
		addTopic(out, "reads", found.InputTopic)
		addQueue(out, "writes", found.Output)
		addTopic(out, "writes", found.OutputTopic)
		return errors.Join(err, out.print(a.stdout))
	}
	return cmd
}

func addQueue(out *sheet, verb string, q *queue.Status) {
	if q == nil {
		return
	}
	out.line()
	switch name := "the queue " + display(q.Folder); {
	case q.Copy:
		out.line(verb, name+", a copy of finished segments")
	case q.Writer == "":
		out.line(verb, name+", which has not been begun")
		return
	default:
		out.line(verb, fmt.Sprintf("%s, %s, written by %s", name, q.Format, q.Writer))
		out.line("complete through", fmt.Sprintf("SCN %d", q.SCN))
	}
	size := monitor.Count(q.Segments, "segment")
	if q.Segments > 0 {
		size += fmt.Sprintf(" (%d to %d), %s", q.Oldest, q.Newest, humanize.IBytes(uint64(q.Bytes)))
	}
	if q.Limit > 0 {
		size += "; the limit is " + humanize.IBytes(uint64(q.Limit))
	}
	if out.line("size", size); len(q.Readers) == 0 {
		return
	}
	out.line()
	out.line("reader", "segment", "through SCN", "behind", "lag", "acknowledged")
	for _, r := range q.Readers {
		cells := []string{r.Name, "-", "-", humanize.IBytes(uint64(r.Bytes)), "0s", "not started"}
		if r.Lag > 0 {
			cells[4] = time.Duration(r.Lag * float64(time.Second)).Round(100 * time.Millisecond).String()
		}
		if r.Started {
			cells[1], cells[2], cells[5] = fmt.Sprint(cmp.Or(r.Segment, q.Oldest)), fmt.Sprint(r.SCN), r.Seen.Format(time.RFC3339)
		}
		if !r.Named && !q.Copy {
			cells[5] += "; not in queue~readers"
		}
		out.line(cells...)
	}
}
