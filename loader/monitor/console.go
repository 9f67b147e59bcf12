package monitor

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

// Console is standard error during a run: log lines, and below them a progress
// bar where that is wanted. It is a slog.Handler.
type Console struct {
	level   slog.Level
	showBar bool
	rows    atomic.Uint64

	mu       sync.Mutex
	out      io.Writer
	progress *mpb.Progress
	bar      *mpb.Bar
}

// NewConsole returns a console that logs from level up. Only a terminal should get the bar.
func NewConsole(out io.Writer, level slog.Level, showBar bool) *Console {
	return &Console{out: out, level: level, showBar: showBar}
}

// Start shows the bar, for a source that has total bytes to read.
func (c *Console) Start(total int64) {
	if !c.showBar || total == 0 {
		return
	}
	began := time.Now()
	rows := decor.Any(func(decor.Statistics) string {
		rows := c.rows.Load()
		return fmt.Sprintf(" %d rows, %.0f/s, ", rows, float64(rows)/time.Since(began).Seconds())
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.progress = mpb.New(mpb.WithOutput(c.out), mpb.WithWidth(30))
	c.bar = c.progress.AddBar(total, mpb.BarRemoveOnComplete(),
		mpb.PrependDecorators(decor.Percentage(decor.WC{W: 5}), decor.TotalKibiByte(" of % .0f")),
		mpb.AppendDecorators(rows, decor.AverageETA(decor.ET_STYLE_GO), decor.Name(" left")))
}

// Advance moves the bar to what has been committed.
func (c *Console) Advance(bytes int64, rows uint64) {
	c.rows.Store(rows)
	if c.bar != nil {
		c.bar.SetCurrent(bytes)
	}
}

// Stop removes the bar.
func (c *Console) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bar != nil {
		c.bar.Abort(true)
		c.progress.Wait()
		c.progress, c.bar = nil, nil
	}
}

// Enabled implements slog.Handler.
func (c *Console) Enabled(_ context.Context, level slog.Level) bool { return level >= c.level }

// Handle implements slog.Handler.
func (c *Console) Handle(_ context.Context, record slog.Record) error {
	line := "note: " + textOf(record)
	if record.Level >= slog.LevelWarn {
		line = "warning: " + textOf(record)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	out := c.out
	if c.progress != nil {
		out = c.progress
	}
	_, err := io.WriteString(out, line+"\n")
	return err
}

// WithAttrs implements slog.Handler. The program makes no derived loggers.
func (c *Console) WithAttrs([]slog.Attr) slog.Handler { return c }

// WithGroup implements slog.Handler.
func (c *Console) WithGroup(string) slog.Handler { return c }
