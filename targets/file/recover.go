package file

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/state"
)

// recovery brings the files back to the stored position. It can be cut short and repeated.
type recovery struct {
	*Target
	mode change.OpenMode
	warn func(format string, args ...any)
}

func warn(format string, args ...any) { slog.Warn(fmt.Sprintf(format, args...)) }

func quiet(string, ...any) {}

func (t *Target) recover(mode change.OpenMode, warn func(string, ...any)) (change.Stored, error) {
	t.dirty = false
	stored, err := t.store.Open(mode)
	if err != nil {
		return stored, err
	}
	var old ledger
	if stored.Position != nil {
		if old, err = decodeLedger(stored.Position.Target); err != nil && mode != change.Replace {
			return stored, change.DamagedPosition("the state folder", err)
		} else if err != nil {
			old = ledger{}
		}
	}
	if old.Pattern == "" {
		old.layout = t.wanted
	}
	old.Owner = cmp.Or(old.Owner, newOwner())
	t.take(old)
	r := recovery{t, mode, warn}
	for _, step := range []func() error{r.repeatMoves, r.restoreAll, r.removeLeftovers, r.followEdit, r.adopt} {
		if err := step(); err != nil {
			t.dirty = false
			return stored, err
		}
	}
	return stored, nil
}

func newOwner() string { return strings.ToLower(rand.Text()[:8]) }

// take starts afresh from a ledger.
func (t *Target) take(l ledger) {
	if t.ledger = l; t.Series == nil {
		t.Series = map[string]*series{}
	}
	t.outputs, t.routes, t.only, t.joined, t.room = map[string]*output{}, map[*change.Map]*output{}, nil, nil, 0
	if t.packer, t.end = (packer{kind: compression(t.Pattern)}), nil; t.End != "" {
		t.end = bytes.Clone(t.packer.pack([]byte(t.End)))
	}
}

// repeatMoves passes over a working file that is gone: it got its name, and may have been consumed since.
func (r recovery) repeatMoves() error {
	return r.publish(func(m move) (bool, error) {
		path := r.path(m.From)
		info, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return false, nil
		case err != nil:
			return false, r.failed(err)
		case info.Size() == m.Size:
			return true, r.failed(state.Settle(filepath.Dir(r.path(m.To))))
		}
		return false, r.giveUp(path, fmt.Errorf("%s has %d bytes, but %d were committed to it", path, info.Size(), m.Size))
	})
}

// samePlace reports whether the control file still names the files that the ledger has.
func (t *Target) samePlace() bool {
	return t.Root == t.wanted.Root && t.Pattern == t.wanted.Pattern && t.Rolls == t.wanted.Rolls
}

func (r recovery) restoreAll() error {
	for _, key := range slices.Sorted(maps.Keys(r.Series)) {
		o := r.output(key)
		if o.File == nil {
			continue
		}
		if o.path = r.path(r.name(key, o.series)); r.Rolls {
			o.path = r.path(r.working(key, o.series))
		}
		switch {
		case o.File.Found && !r.single():
			// It may be another's, unless a map claims it.
			if r.mode != change.Resume || !r.samePlace() {
				o.File = nil
			}
		case !r.Rolls && !r.samePlace():
			// Another loader may have taken it over by now.
			if info, err := os.Stat(o.path); err == nil && info.Size() > o.File.Length+int64(len(r.end)) {
				r.warn("%s is no longer the output; this loader committed only its first %d bytes", o.path, o.File.Length)
			}
		default:
			if err := r.restore(o); err != nil {
				return err
			}
		}
	}
	return nil
}

// restore brings a file back to its mark and its tail. On the operator's word, it forgets one that does not match.
func (r recovery) restore(o *output) error {
	info, err := os.Stat(o.path)
	if errors.Is(err, fs.ErrNotExist) && o.File.Length == 0 {
		o.File = nil
		return nil
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return r.failed(err)
	}
	if o.info, o.size = info, 0; err == nil {
		o.size = info.Size()
	}
	var problem error
	if o.size < o.File.Length {
		problem = fmt.Errorf("%s has %d bytes, but %d were committed to it: it was cut, moved or deleted", o.path, o.size, o.File.Length)
	} else if o.File.Length == 0 && o.size > 0 && r.leftEmpty() {
		problem = fmt.Errorf("%s is not the file that the position was saved with: that one was empty", o.path)
	} else if err := r.use(&o.part, func(file *os.File) error {
		sum, err := sumAt(file, o.File.Length)
		if err == nil && sum == o.File.Sum {
			// A run that adds no row would not sync the cut. A working file is synced when it is finished.
			if err = r.cut(file, &o.part, o.File.Length); err != nil || r.Rolls {
				return err
			}
			return r.sync(file)
		}
		problem = fmt.Errorf("%s is not the file that the position was saved with: the bytes before offset %d differ", o.path, o.File.Length)
		return err
	}); err != nil || problem == nil {
		return err
	}
	if o.File = nil; r.Rolls {
		return r.giveUp(o.path, problem)
	} else if r.mode == change.Resume {
		return change.Stopf("%w", problem).
			WithCure(`put the file back; or, if its lines have been consumed, go on with the file as it is: "redoload position FILE --accept"`)
	}
	r.warn("%v; this move takes the file as it is", problem)
	return nil
}

// giveUp deals with a working file that is not as it was committed. It never gets its final name.
func (r recovery) giveUp(path string, problem error) error {
	if r.mode == change.Resume {
		return change.Stopf("%w", problem).WithCure(`put the file back; or go on without its rows: "redoload position FILE --accept"; ` +
			`or deliver them again, from the last SCN in the finished files: "redoload position FILE --set-scn N"`)
	}
	r.step("rename", path)
	err := os.Rename(path, path+".damaged")
	if err == nil {
		r.warn("%v; its rows are in no finished file, and it is kept as %s.damaged", problem, path)
	} else if errors.Is(err, fs.ErrNotExist) {
		r.warn("%v; its rows are in no finished file", problem)
		return nil
	}
	return r.failed(err)
}

// cut leaves only the tail after the committed messages.
func (r recovery) cut(file *os.File, p *part, length int64) error {
	end := r.end
	if length == 0 {
		end = nil
	}
	size := length + int64(len(end))
	if p.size == size {
		if found, err := readBefore(file, size, len(end)); err != nil || bytes.Equal(found, end) {
			return err
		}
	} else if p.size > size {
		r.warn("cutting %d bytes that were never committed from the end of %s", p.size-size, p.path)
		r.step("cut", p.path)
		if err := file.Truncate(size); err != nil {
			return err
		}
	}
	p.size = size
	return r.writeAt(file, p, end, length)
}

// removeLeftovers removes our working files that no checkpoint has committed.
func (r recovery) removeLeftovers() error {
	if r.single() {
		return nil
	}
	inUse, next := map[string]bool{}, map[string]uint64{}
	for key, o := range r.outputs {
		if inUse[o.path] = o.File != nil; r.Rolls {
			next[workingTag(key)] = o.N + 1
		}
	}
	paths, err := workingFiles(r.path(r.Root))
	r.strays = nil
	for _, path := range paths {
		switch tag, n, ours := r.parseWorking(path); {
		case inUse[path]:
		case !ours || n < next[tag]:
			// One of ours with a committed number missed its move, as when the folder was not mounted.
			r.strays = append(r.strays, path)
		case err == nil:
			r.step("remove", path)
			err = os.Remove(path)
		}
	}
	return r.failed(err)
}

// followEdit finishes the working files when the layout or the position is replaced.
// The disk changes only with the next Commit, so until then an edit can be undone.
func (r recovery) followEdit() error {
	if r.layout == r.wanted && r.mode != change.Replace {
		return nil
	}
	base := r.Base
	for _, key := range slices.Sorted(maps.Keys(r.outputs)) {
		o := r.outputs[key]
		switch {
		case o.File == nil:
		case r.Rolls:
			if err := r.finish(o); err != nil {
				return err
			}
		case o.File.Length > 0 && r.samePlace() && r.layout != r.wanted:
			return change.Stopf("%s was written%s, and cannot go on%s", o.path, cmp.Or(r.Format, " as JSON"), cmp.Or(r.wanted.Format, " as JSON")).
				WithCure(`undo the edit; or move the file away or name another, and run "redoload position FILE --accept"`)
		}
		o.Date, base.N, base.Latest = "", max(base.N, o.N), max(base.Latest, o.Latest)
	}
	if r.layout != r.wanted {
		r.take(ledger{layout: r.wanted, Owner: newOwner(), Base: base, Moves: r.Moves})
		r.dirty = true
	}
	return nil
}
