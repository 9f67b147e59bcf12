package monitor

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
)

const logTime = "2006-01-02T15:04:05.000Z"

// NewLog returns a handler whose records carry the time, the loader and the process. Each record is one Write.
func NewLog(out io.Writer, level slog.Level, asJSON bool, loader string) slog.Handler {
	if !asJSON {
		return &textLog{out: out, level: level, origin: fmt.Sprintf("%s[%d]", loader, os.Getpid())}
	}
	inUTC := func(groups []string, attr slog.Attr) slog.Attr {
		if len(groups) == 0 && attr.Key == slog.TimeKey && attr.Value.Kind() == slog.KindTime {
			attr.Value = slog.StringValue(attr.Value.Time().UTC().Format(logTime))
		}
		return attr
	}
	return slog.NewJSONHandler(out, &slog.HandlerOptions{Level: level, ReplaceAttr: inUTC}).
		WithAttrs([]slog.Attr{slog.String("loader", loader), slog.Int("pid", os.Getpid())})
}

// textLog gives every line of a message the same head, so that grep finds a cure with its cause.
type textLog struct {
	out    io.Writer
	level  slog.Level
	origin string
}

func (t *textLog) Enabled(_ context.Context, level slog.Level) bool { return level >= t.level }

func (t *textLog) Handle(_ context.Context, record slog.Record) error {
	var b strings.Builder
	for line := range strings.Lines(textOf(record)) {
		if line = strings.TrimRight(line, "\n"); line != "" {
			fmt.Fprintf(&b, "%s %-5s %s: %s\n", record.Time.UTC().Format(logTime), record.Level, t.origin, line)
		}
	}
	_, err := io.WriteString(t.out, b.String())
	return err
}

func (t *textLog) WithAttrs([]slog.Attr) slog.Handler { return t }
func (t *textLog) WithGroup(string) slog.Handler      { return t }

func textOf(record slog.Record) string {
	text := record.Message
	record.Attrs(func(attr slog.Attr) bool {
		text += " " + attr.String()
		return true
	})
	return text
}
