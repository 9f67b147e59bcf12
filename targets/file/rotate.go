package file

import (
	"slices"
	"time"

	"github.com/redoload/redoload/loader/change"
)

// Finish implements change.Finisher.
func (t *Target) Finish(moment change.Moment) (bool, error) {
	if t.single() && moment != change.Busy {
		return t.writeEmpty(t.only)
	}
	settings, now := t.plan.Output.File, time.Now()
	today := dateOf(now)
	for _, o := range t.outputs {
		if !t.Rolls || o.File == nil {
			continue
		}
		// A table that is no longer selected would never fill its file.
		if o.maps == nil ||
			settings.RotateSize > 0 && o.size >= settings.RotateSize ||
			settings.RotateAge > 0 && now.Sub(time.UnixMilli(o.File.Begun)) >= settings.RotateAge ||
			moment != change.Busy && o.Date != "" && o.Date < today ||
			moment == change.Ending && !settings.Rotates() {
			if err := t.finish(o); err != nil {
				return false, err
			}
		}
	}
	return t.dirty, nil
}

// writeEmpty makes the one file valid where it has no rows and its format needs some bytes.
// That waits for a lull, since until then the first rows may come under another head.
func (t *Target) writeEmpty(o *output) (bool, error) {
	if o == nil || o.File == nil || o.File.Length > 0 || len(o.document.Head()) == 0 && t.packer.kind == "" ||
		slices.ContainsFunc(o.maps, func(m *change.Map) bool { return m.Waits }) {
		return t.dirty, nil
	}
	t.dirty = true
	return true, t.ready(o, time.Time{})
}

func (t *Target) rotateIfLarge(o *output) error {
	limit, waiting := t.plan.Output.File.RotateSize, int64(len(o.buffer.Bytes))
	// Only packing tells how much the buffer adds, and small pieces pack badly.
	if o.File.Length+waiting < limit || t.packer.kind != "" && waiting < limit/8 {
		return nil
	}
	if err := t.drain(o); err != nil || o.File.Length < limit {
		return err
	}
	return t.finish(o)
}

// finish ends a working file. It gets its name at the next Commit.
func (t *Target) finish(o *output) (err error) {
	if t.dirty = true; o.unsealed {
		err = t.seal(o)
	} else {
		err = t.use(&o.part, t.sync) // it must still be there, and recovery may have cut it
	}
	if err != nil {
		return err
	}
	t.Moves = append(t.Moves, move{t.working(o.key, o.series), t.name(o.key, o.series), o.size})
	o.File, o.Latest = nil, max(o.Latest, o.Date)
	return nil
}
