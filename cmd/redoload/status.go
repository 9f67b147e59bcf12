package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
	"github.com/redoload/redoload/loader/queue"
	fromkafka "github.com/redoload/redoload/loader/source/kafka"
)

// status is what the command of that name prints.
type status struct {
	Loader string `json:"loader"`
	// Position is null before the first run, and where it cannot be read.
	Position *lanedPosition `json:"position"`
	sourceStatus
	runStatus
	Output      *queue.Status     `json:"output_queue,omitempty"`
	OutputTopic *fromkafka.Status `json:"output_topic,omitempty"`
	Gaps        change.Gaps       `json:"gaps,omitempty"`
	// Findings are those of --max-lag.
	Findings []string `json:"findings,omitempty"`
	Error    string   `json:"error,omitempty"`

	// unread says that the position could not be read.
	unread bool
}

func (a *app) statusCommand() *cobra.Command {
	var asJSON, watch bool
	var maxLag time.Duration
	cmd := &cobra.Command{
		Use:   "status FILE",
		Short: "Show whether the loader runs, its lag, and the logs that it still needs",
		Long: "Show whether the loader runs, its position, lag and rates, how its last run\n" +
			"ended, the logs that it still needs, and the state of its queues, topics and\n" +
			"capture. It never disturbs a running loader.\n\n" +
			"With --max-lag it exits 3 if the lag is higher or unknown, the last run failed,\n" +
			"changes are discarded, a needed log is at risk, or the capture is not healthy.",
		Example: "  redoload status orders.ini\n  redoload status --watch orders.ini\n  redoload status --max-lag 5m --json orders.ini",
		Args:    oneFile,
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the status as one JSON object")
	cmd.Flags().BoolVar(&watch, "watch", false, "show it anew each second, with rates per table")
	cmd.Flags().DurationVar(&maxLag, "max-lag", 0, "exit 3 unless all is well and the lag is at most `TIME`")
	cmd.MarkFlagsMutuallyExclusive("watch", "max-lag")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("max-lag") && maxLag <= 0 {
			return change.Errorf(change.Misconfigured, "--max-lag needs a time above 0, such as 5m")
		}
		s, err := a.withTarget(args[0])
		if err != nil {
			return err
		} else if watch {
			return a.watch(cmd.Context(), s, asJSON)
		}
		found, err := a.look(cmd.Context(), s)
		if found = found.join(s.lookAtRun(), time.Now()); maxLag > 0 {
			found.Findings = found.probe(maxLag)
		}
		if a.findings = len(found.Gaps)+len(found.Findings) > 0; asJSON {
			return errors.Join(err, json.NewEncoder(a.stdout).Encode(found))
		}
		return errors.Join(err, a.printStatus(s, &found))
	}
	return cmd
}

// look asks the target and the source. It gives each part even if another
// cannot be read: a target that is down is when its queue matters most.
func (a *app) look(ctx context.Context, s *setup) (found status, err error) {
	var badInput, badOutput error
	position, gaps, unread := s.positionAndGaps(ctx)
	if found = (status{Loader: s.Plan.Name, Gaps: gaps}); unread == nil {
		found.Position, unread = s.withLanes(ctx, position)
	}
	if found.unread = unread != nil; found.Position != nil {
		position = found.Position.Position // that of the slowest lane
	}
	if found.sourceStatus, badInput = lookAtSource(ctx, s.Plan, position); found.unread {
		found.Lag = lagStatus{Unknown: "the position cannot be read"}
	}
	if s.Plan.Output.Kind == grammar.OutputQueue {
		found.Output, badOutput = queue.Inspect(s.Plan.Output.Queue.Dir)
	}
	if writesTopic(s.Plan) && change.KindOf(unread) != change.Passing { // its position is in the same cluster
		found.OutputTopic, badOutput = fromkafka.Inspect(ctx, s.Plan.Name, writtenTopic(s.Plan), nil)
	}
	if err = errors.Join(unread, badInput, badOutput); err != nil {
		found.Error = a.message(err)
	}
	return found, err
}

func (a *app) printStatus(s *setup, found *status) error {
	out := new(sheet)
	if !found.unread {
		out = s.describePosition(found.Position)
		out.line()
	}
	found.addRun(out, time.Now())
	addLogs(out, found.Logs)
	a.addGaps(out, found.Gaps, s.Plan.Input.Live())
	addCapture(out, found.Capture, a.file)
	addQueue(out, "reads", found.Input)
	addTopic(out, "reads", found.InputTopic)
	addQueue(out, "writes", found.Output)
	addTopic(out, "writes", found.OutputTopic)
	for i, finding := range found.Findings {
		if i == 0 {
			out.line()
		}
		out.line("finding", finding)
	}
	var lines strings.Builder
	_ = out.print(&lines) // a Builder takes any text
	text := a.withFile(lines.String())
	if isTerminal(a.stdout) {
		width, _ := sizeOf(a.stdout.(*os.File))
		text = fold(text, width)
	}
	_, err := io.WriteString(a.stdout, text)
	return err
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
