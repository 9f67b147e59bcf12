// Package file is the target that writes messages to files or to standard output.
// The position is kept in the state folder.
//
// A checkpoint syncs the files, then their folder, then the position with each file's
// length, and only then gives finished files their names. Open undoes what no position
// covers, and repeats the last step.
package file

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/state"
	"github.com/redoload/redoload/targets/format"
)

// Target writes each change to a file exactly once.
type Target struct {
	plan  *grammar.Plan
	store *state.Store
	lock  *flock.Flock
	// wanted is the plan's layout. The ledger has it too, except while recovery deals with an earlier one.
	wanted layout
	// ledger includes what was written since the last Commit.
	ledger
	packer packer
	ahead  format.Ahead
	// end is the document's tail as the files hold it.
	end []byte

	maps    roster
	outputs map[string]*output
	routes  map[*change.Map]*output
	// only is the one output of a path that does not split the tables.
	only *output
	// strays are the working files that the position does not account for.
	strays []string

	// joined are the outputs that the transaction at hand has rows for.
	joined []*output
	// room is the size of all buffers.
	room int
	// dirty says that the files or the ledger are ahead of the position; created, that Root has new names.
	dirty, created bool

	// step is told before each change to the disk, so that a test can crash there.
	step func(verb, path string)
}

// output is a series with all that it takes to write it.
type output struct {
	*series
	part
	key      string
	maps     []*change.Map
	document format.Document
	// holder is the document, if it has a buffer of its own.
	holder format.Holder
	buffer format.Buffer
	room   int
	// fits says that the file begins with this document's head.
	fits bool
	// joined says that the output is in the Target's list of that name.
	joined bool
	// unsealed says that the file has messages that are not synced, and lacks its tail.
	unsealed bool
}

// New returns the target for the plan's files.
func New(plan *grammar.Plan) *Target {
	return &Target{plan: plan, store: state.NewStore(plan.State), wanted: newLayout(plan), maps: roster{}, step: func(string, string) {}}
}

// Home implements change.Layout.
func (t *Target) Home() string { return "the state folder (file)" }

// Destinations implements change.Layout.
func (t *Target) Destinations(all []*change.Map) ([]string, error) {
	groups, err := t.wanted.group(all)
	if err != nil {
		return nil, err
	}
	var problems []error
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		_, err := newDocument(t.plan, groups[key], t.wanted.share(groups[key][0]))
		problems = append(problems, err)
	}
	names := make([]string, len(all))
	for i, m := range all {
		names[i] = t.wanted.describe(t.wanted.key(m)) + t.wanted.Format + format.DescribeSchema(m)
	}
	return names, errors.Join(problems...)
}

// Peek implements change.Keeper.
func (t *Target) Peek(context.Context) (change.Stored, error) { return t.store.Peek() }

// Open implements change.Keeper.
func (t *Target) Open(_ context.Context, mode change.OpenMode) (change.Stored, error) {
	if t.lock == nil {
		if err := t.takeLock(); err != nil {
			return change.Stored{}, err
		}
	}
	return t.recover(mode, warn)
}

func (t *Target) takeLock() error {
	t.layout = t.wanted
	root, path := t.path(t.Root), t.lockPath()
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return change.Errorf(change.Misconfigured, "the output %s is not a regular file", path).
			WithCure("name a file, or write to standard output with output~file~synch~-")
	}
	if err := state.MakeDir(root, 0o777); err != nil {
		return t.failed(err)
	}
	lock := flock.New(path, flock.SetFlag(os.O_RDWR|os.O_CREATE), flock.SetPermissions(0o666))
	if locked, err := lock.TryLock(); err != nil {
		return t.failed(err)
	} else if !locked {
		return change.Errorf(change.Fenced, "another loader is writing %s", t.plan.Output.File.Path).WithCure("give each loader a path of its own")
	}
	t.lock = lock
	return t.failed(state.Settle(root))
}

// Holds implements change.Keeper.
func (t *Target) Holds(_ context.Context, maps []*change.Map) (string, error) {
	root := t.path(t.wanted.Root)
	paths := []string{t.lockPath()}
	if !t.wanted.single() {
		keys := map[string]bool{}
		for _, m := range maps {
			keys[t.wanted.key(m)] = true
		}
		matches, err := t.wanted.matches(root)
		working, listErr := workingFiles(root)
		if err = errors.Join(err, listErr); err != nil {
			return "", err
		}
		paths = nil
		for _, m := range matches {
			if keys[m.key] {
				paths = append(paths, m.path)
			}
		}
		for key := range keys {
			paths = append(paths, ofSeries(working, key)...)
		}
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Size() > 0 {
			return "file " + path, nil
		} else if err != nil && !errors.Is(err, os.ErrNotExist) {
			return "", err
		}
	}
	noted, err := t.finished()
	for _, m := range maps {
		if key := t.wanted.key(m); noted[key].N > 0 {
			return t.wanted.describe(key) + ", by the note of finished files in " + t.lockPath() + ",", nil
		}
	}
	return "", err
}

func ofSeries(working []string, key string) []string {
	tag := workingTag(key)
	return slices.DeleteFunc(slices.Clone(working), func(path string) bool { return !strings.Contains(filepath.Base(path), tag) })
}

// Prepare implements change.Writer. A file is made when its first row comes.
func (t *Target) Prepare(_ context.Context, fresh []*change.Map) error {
	groups, err := t.group(t.maps.with(fresh))
	if err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		o, group := t.output(key), groups[key]
		if slices.Equal(o.maps, group) {
			continue
		}
		if o.maps == nil {
			for _, path := range ofSeries(t.strays, key) {
				warn("%s is a working file that the position does not know, so it is left alone; it may hold committed rows "+
					"that are in no finished file, and its end may be torn: take from it what you need, and remove it", path)
			}
		}
		if o.document, err = newDocument(t.plan, group, t.share(group[0])); err != nil {
			return err
		}
		o.holder, _ = o.document.(format.Holder)
		if o.File != nil && o.File.Found {
			if err := t.claim(o); err != nil {
				return err
			}
		}
		o.maps, o.fits = group, false
		for _, m := range group {
			t.routes[m] = o
		}
		if !t.splits() {
			t.only = o
		}
	}
	return nil
}

// output returns the output of a key, which it makes if need be.
func (t *Target) output(key string) *output {
	o := t.outputs[key]
	if o == nil {
		if t.Series[key] == nil {
			t.Series[key] = new(t.Base)
		}
		o = &output{series: t.Series[key], key: key}
		o.buffer.Drain = func(*format.Buffer) error { return t.drainIfFull(o) }
		t.outputs[key] = o
	}
	return o
}

// Commit implements change.Writer.
func (t *Target) Commit(_ context.Context, position change.Position, records []change.Record) error {
	t.dirty = true
	for _, o := range t.outputs {
		if err := t.seal(o); err != nil {
			return err
		}
	}
	if t.created {
		if err := t.syncDir(t.path(t.Root)); err != nil {
			return t.failed(err)
		}
	}
	position.Target = t.encode()
	t.step("save", t.plan.State)
	if err := t.store.Save(position, records); err != nil {
		return err
	}
	t.dirty, t.created = false, false
	return t.publish(func(move) (bool, error) { return true, nil })
}

// Abort implements change.Writer.
func (t *Target) Abort(ctx context.Context) (uint64, error) {
	// What is undone is the caller's own checkpoint, which needs no warning.
	_, err := t.recover(change.Resume, quiet)
	if err == nil {
		err = t.Prepare(ctx, nil)
	}
	return t.store.Serial(), err
}

// Close implements change.Target.
func (t *Target) Close() error {
	if t.lock == nil {
		return nil
	}
	if t.dirty {
		// The run has failed and said why. What cannot be undone now is left to the next Open.
		_, _ = t.recover(change.Resume, quiet)
	}
	t.noteEmpty()
	lock := t.lock
	t.lock = nil
	return lock.Close()
}
