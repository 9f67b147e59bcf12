package grammar

import (
	"log/slog"
	"math"
	"time"
)

// Logging says what a run logs, and where.
type Logging struct {
	Level slog.Level
	JSON  bool
	// Path is empty for standard error.
	Path string
}

func runningDirectives() []directive {
	levels := []slog.Level{slog.LevelDebug, slog.LevelInfo, slog.LevelWarn, slog.LevelError}
	return []directive{{
		keywords: "Throttle", fields: []field{number("ROWS_PER_SECOND", 1, math.MaxInt32)},
		meaning:   "The most rows a second that the target gets, on average. It holds for loads too, and for all lanes together.",
		otherwise: "no limit",
		set:       func(d *draft, l *line) { d.Throttle = arg[int](l, 0) },
	}, {
		keywords: "Heartbeat", fields: []field{duration("INTERVAL", time.Millisecond)},
		meaning:   "Writes a [heartbeat](heartbeat.md) to the target this often, and at the end of a run, while the source is alive.",
		otherwise: "none",
		set:       func(d *draft, l *line) { d.Heartbeat = arg[time.Duration](l, 0) },
	}, {
		keywords: "Logging",
		fields: []field{
			choice("level", []string{"debug", "info", "warning", "error"}, levels).or("info"),
			either("log format", "text", "json"), filePath("PATH").orNothing(),
		},
		meaning:   "What a run [logs](scheduling.md#logging). A file also gets the report and the final error, and may be rotated at any time.",
		otherwise: "`info`, `text`, standard error",
		set: func(d *draft, l *line) {
			d.Logging = Logging{Level: arg[slog.Level](l, 0), JSON: arg[bool](l, 1), Path: arg[string](l, 2)}
		},
	}, metricsDirective()}
}
