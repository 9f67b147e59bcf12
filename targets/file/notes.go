package file

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/redoload/redoload/loader/state"
)

// lockPath is the one file, or else a hidden file that is named after the pattern.
func (t *Target) lockPath() string {
	if t.wanted.single() {
		return filepath.Join(t.path(t.wanted.Root), t.wanted.Pattern)
	}
	return filepath.Join(t.path(t.wanted.Root), ".redoload-"+digest(fold(t.wanted.Pattern))+".lock")
}

// finished returns how far each series has come, as the lock file has it. Once a consumer
// has taken the files, nothing else tells a lost state folder from a first run.
func (t *Target) finished() (map[string]series, error) {
	noted := map[string]series{}
	if !t.wanted.Rolls {
		return noted, nil
	}
	data, err := os.ReadFile(t.lockPath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var found map[string]series
	_ = json.NewDecoder(bytes.NewReader(data)).Decode(&found) // one that is new, or torn by a crash, has nothing
	maps.Copy(noted, found)
	return noted, nil
}

// noteFinished writes in place, since the lock would not pass to another file.
func (t *Target) noteFinished() error {
	if len(t.Moves) == 0 || !t.Rolls || t.layout != t.wanted {
		return nil
	}
	noted, err := t.finished()
	if err != nil {
		return err
	}
	for key, s := range t.Series {
		if s.N > 0 {
			noted[key] = series{N: s.N, Latest: s.Latest}
		}
	}
	file, err := os.OpenFile(t.lockPath(), os.O_WRONLY|os.O_CREATE, 0o666)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // a consumer has taken the whole folder
	} else if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(noted), t.sync(file), file.Close())
}

// emptyNote is a file that says that the one output file was left empty, and has not been written since.
// A mark of no bytes fits any file, so without it one that is put there would be cut off as uncommitted.
func (t *Target) emptyNote() string { return filepath.Join(t.plan.State, "output-is-empty") }

func (t *Target) noteEmpty() {
	if o := t.outputs[t.Pattern]; t.single() && !t.dirty && o != nil && o.File != nil && o.info != nil && o.size == 0 {
		_ = os.WriteFile(t.emptyNote(), nil, 0o600) // a run that cannot leave it is as good as one that crashed
	}
}

func (t *Target) leftEmpty() bool {
	_, err := os.Stat(t.emptyNote())
	return t.single() && err == nil
}

func (t *Target) dropEmptyNote() error {
	if !t.leftEmpty() {
		return nil
	}
	return state.Remove(t.emptyNote())
}
