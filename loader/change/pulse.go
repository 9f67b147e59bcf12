package change

import (
	"context"
	"time"
)

// Pulse hears a run's signs of life, so that a watchdog can tell slow from stuck. Any goroutine may call it.
type Pulse interface {
	// Beat says that some work has been done. It is cheap enough for every row.
	Beat()
	// Rest begins a wait that the run has chosen, and that lasts until end is called.
	Rest() (end func())
	// Reach follows each checkpoint, with the rows of the whole run.
	Reach(scn, rows uint64)
}

type pulseKey struct{}

// WithPulse returns a context whose work is reported to p.
func WithPulse(ctx context.Context, p Pulse) context.Context {
	return context.WithValue(ctx, pulseKey{}, p)
}

// PulseOf never returns nil.
func PulseOf(ctx context.Context) Pulse {
	if p, ok := ctx.Value(pulseKey{}).(Pulse); ok {
		return p
	}
	return unheard{}
}

type unheard struct{}

func (unheard) Beat()             {}
func (unheard) Rest() func()      { return func() {} }
func (unheard) Reach(_, _ uint64) {}

// Pause waits, or returns the error of a context that ends first. The run counts as alive meanwhile.
func Pause(ctx context.Context, wait time.Duration) error {
	defer PulseOf(ctx).Rest()()
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Pulsing returns rows that beat with each batch, so that a target which takes long over them shows life.
func Pulsing(ctx context.Context, rows Rows) Rows {
	if p, heard := ctx.Value(pulseKey{}).(Pulse); heard && rows != nil {
		return pulsing{rows, p}
	}
	return rows
}

type pulsing struct {
	rows  Rows
	pulse Pulse
}

func (p pulsing) Scan(visit func([]Row) error) error {
	return p.rows.Scan(func(batch []Row) error {
		p.pulse.Beat()
		return visit(batch)
	})
}

func (p pulsing) Parts() (parts []Part) {
	for _, part := range PartsOf(p.rows) {
		parts = append(parts, Part{pulsing{part.Rows, p.pulse}, part.Bytes})
	}
	return parts
}
