package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
)

// The view follows the status file, and asks source and target less often.
const (
	watchFrame = time.Second
	watchLook  = 5 * time.Second
	// watchStale is the age at which a look no longer counts.
	watchStale = 30 * time.Second
)

// watch shows the status until a signal. A server that hangs does not hold the view up.
func (a *app) watch(ctx context.Context, s *setup, asJSON bool) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	looks := make(chan status, 1)
	go a.keepLooking(ctx, *s, looks)
	show := func(found status) error { return json.NewEncoder(a.stdout).Encode(found) }
	if !asJSON && isTerminal(a.stdout) {
		fmt.Fprint(a.stdout, "\x1b[?1049h\x1b[?25l") // the other screen, without a cursor
		defer fmt.Fprint(a.stdout, "\x1b[?25h\x1b[?1049l")
		show = func(found status) error { return paint(a.stdout.(*os.File), a.frame(found, time.Now())) }
	} else if !asJSON {
		show = func(found status) error {
			_, err := fmt.Fprintln(a.stdout, a.frame(found, time.Now()))
			return err
		}
	}
	found, looked := status{Loader: s.Plan.Name}, time.Time{}
	for tick := time.Tick(watchFrame); ; {
		select {
		case <-ctx.Done():
			return nil
		case fresh := <-looks:
			first := looked.IsZero()
			if found, looked = fresh, time.Now(); !first {
				continue
			}
		case <-tick:
		}
		if time.Since(looked) > watchStale {
			found.Lag = lagStatus{Unknown: "waiting for the source and the target to answer"}
		}
		if err := show(found.join(s.lookAtRun(), time.Now())); err != nil {
			return err
		}
	}
}

func (a *app) keepLooking(ctx context.Context, s setup, looks chan<- status) {
	for {
		found, _ := a.look(ctx, &s) // its Error has it
		select {
		case looks <- found:
		case <-ctx.Done():
		}
		if change.Pause(ctx, watchLook) != nil {
			return
		}
		// Reading the position has closed the target. Making one does no I/O, and has worked before.
		if target, err := a.newTarget(s.Plan); err == nil {
			s.Target = target
		}
	}
}

// frame puts the tables last, as a short terminal loses what comes last.
func (a *app) frame(s status, now time.Time) string {
	out := new(sheet)
	out.line("loader", s.Loader+", "+now.Format(time.DateTime))
	if r := s.Run; s.Running && r != nil && r.End == nil && r.SCN != 0 {
		out.line("through", fmt.Sprint("SCN ", r.SCN))
	} else if s.Position != nil {
		out.line("through", fmt.Sprint("SCN ", s.Position.SCN))
	}
	s.addRun(out, now)
	addLogs(out, s.Logs)
	if s.Position != nil && s.Position.Discards.Count > 0 {
		out.line("discarded", monitor.Count(s.Position.Discards.Count, "change"))
	}
	if len(s.Gaps) > 0 {
		out.line("problem", `a move of the position has left a gap; "status" says more`)
	}
	if s.Capture != nil {
		for _, problem := range s.Capture.Problems {
			out.line("problem", problem.What)
		}
	}
	if cause, _, _ := strings.Cut(s.Error, "\n"); cause != "" {
		out.line("error", cause)
	}
	var text strings.Builder
	_ = out.print(&text) // a Builder takes any text
	if s.Run != nil && len(s.Run.Tables) > 0 {
		tables := slices.Clone(s.Run.Tables)
		slices.SortStableFunc(tables, func(a, b monitor.TableFigures) int {
			return cmp.Or(cmp.Compare(b.Rate, a.Rate), cmp.Compare(b.Rows, a.Rows))
		})
		fmt.Fprintf(&text, "\n%12s %14s  %s\n", "rows/s", "rows", "table")
		for _, t := range tables {
			fmt.Fprintf(&text, "%12.1f %14d  %s\n", t.Rate, t.Rows, t.Table)
		}
	}
	return a.withFile(text.String())
}

// paint overwrites the last frame in one write. Clearing the screen first would flicker.
func paint(terminal *os.File, frame string) error {
	width, height := sizeOf(terminal)
	lines := strings.Split(strings.TrimSuffix(fold(frame, width-1), "\n"), "\n")
	if len(lines) > height {
		lines = append(lines[:height-1], fmt.Sprintf("and %d more lines", len(lines)-height+1))
	}
	for i, line := range lines {
		lines[i] = runewidth.Truncate(line, width-1, "")
	}
	_, err := io.WriteString(terminal, "\x1b[H"+strings.Join(lines, "\x1b[K\n")+"\x1b[J")
	return err
}

func sizeOf(terminal *os.File) (width, height int) {
	if width, height, err := term.GetSize(int(terminal.Fd())); err == nil && width > 1 && height > 0 {
		return width, height
	}
	return 80, 24
}

// fold breaks the long lines of a sheet between words, and goes on below their last cell.
func fold(text string, width int) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		indent := 0
		if i := strings.LastIndex(line, "  "); i >= 0 && i < width/2 {
			indent = i + 2
		}
		for runewidth.StringWidth(line) > width {
			cut := strings.LastIndexByte(runewidth.Truncate(line, width+1, ""), ' ')
			if cut <= indent {
				cut = indent + strings.IndexByte(line[indent:], ' ')
			}
			if cut <= indent {
				break
			}
			out.WriteString(line[:cut] + "\n")
			line = strings.Repeat(" ", indent) + strings.TrimLeft(line[cut:], " ")
		}
		out.WriteString(line + "\n")
	}
	return out.String()
}
