package mapping

import (
	"sync"
	"time"

	"github.com/redoload/redoload/loader/change"
)

// stopwatch tells mapping from what the target does with each batch, as the two take turns within a scan.
type stopwatch struct {
	sync.Mutex
	// scanning is the sum of all scans, which lie between first and last and may overlap. mapping is a part of it.
	scanning, mapping time.Duration
	first, last       time.Time
}

// start returns the visit to scan with, and what to call after the scan.
func (w *stopwatch) start(visit func([]change.Row) error) (timed func([]change.Row) error, stop func()) {
	began, visiting := time.Now(), time.Duration(0)
	timed = func(rows []change.Row) error {
		from := time.Since(began)
		err := visit(rows)
		visiting += time.Since(began) - from
		return err
	}
	return timed, func() {
		w.Lock()
		defer w.Unlock()
		if w.last = time.Now(); w.first.IsZero() || began.Before(w.first) {
			w.first = began
		}
		took := w.last.Sub(began)
		w.scanning, w.mapping = w.scanning+took, w.mapping+took-visiting
	}
}

// TakeTime returns how much of the time since the last call went into mapping. Of scans that ran side by side, it is their share.
func (m *Mapper) TakeTime() time.Duration {
	w := &m.stopwatch
	w.Lock()
	defer w.Unlock()
	spent := w.mapping
	if passed := w.last.Sub(w.first); w.scanning > passed {
		spent = time.Duration(float64(spent) * float64(passed) / float64(w.scanning))
	}
	w.scanning, w.mapping, w.first, w.last = 0, 0, time.Time{}, time.Time{}
	return spent
}
