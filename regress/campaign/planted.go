package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/redoload/redoload/regress/errand"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/recorded"
)

// mostPlantedRounds is how long a planted bug may go unnoticed.
const mostPlantedRounds = 8

// bug is a patch that the campaign must catch. Each is silent: the program exits as usual, and only the checker can tell.
type bug struct {
	name string
	// The one place in file that reads right is built as wrong.
	file, right, wrong string
	// pair and fault pick the rounds, and verdict matches what the checker must say.
	pair, fault, verdict string
}

func bugs() []bug {
	return []bug{{
		name:  "a position saved before its rows",
		file:  "targets/file/file.go",
		right: "for _, o := range t.outputs {\n\t\tif err := t.seal(o)",
		wrong: "position.Target = t.encode()\n_ = t.store.Save(position, records)\nfor _, o := range t.outputs {\nif err := t.seal(o)",
		// A harmed state folder has its part, as the cure for that would send the lost rows again.
		pair: "redo:file", fault: "[kd]*", verdict: "lost: ",
	}, {
		// A position with new records is spared, since its loss would stop the next run.
		name:  "a missing fsync of the state folder",
		file:  "loader/state/store.go",
		right: "if err := writeFile(s.dir, positionFile,",
		wrong: `write := writeFile
			if len(changed) == 0 {
				write = func(dir, name string, data []byte) error {
					next := filepath.Join(dir, name+".new")
					return errors.Join(os.WriteFile(next, data, 0o600), SyncDir(next), os.Rename(next, filepath.Join(dir, name)))
				}
			}
			if err := write(s.dir, positionFile,`,
		pair: "redo:kafka-transaction", fault: "power-loss", verdict: "is repeated from before the last checkpoint",
	}, {
		name:  "a lost rollback to a savepoint",
		file:  "loader/source/redo/changes.go",
		right: "if err := f.joiner.Undo(e, shelf, shelf); err != nil {",
		wrong: "if err := error(nil); shelf == nil {",
		pair:  "redo:file", fault: "kill-at-step", verdict: "is (wrong|not a committed change)",
	}}
}

// patched returns the file with the bug in it.
func (b bug) patched() (string, error) {
	source, err := os.ReadFile(filepath.Join(recorded.Root(), b.file))
	if n := strings.Count(string(source), b.right); err == nil && n != 1 {
		err = fmt.Errorf("%s has %q %d times, not once; bring regress/campaign/planted.go up to date", b.file, b.right, n)
	}
	return strings.Replace(string(source), b.right, b.wrong, 1), err
}

// build returns the path of a program with the bug. The tree is not touched.
func (b bug) build(ctx context.Context, dir string) (string, error) {
	source, err := b.patched()
	if err != nil {
		return "", err
	}
	patch, overlay, binary := filepath.Join(dir, "patched.go"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "redoload")
	list, _ := json.Marshal(map[string]any{"Replace": map[string]string{filepath.Join(recorded.Root(), b.file): patch}}) // only strings
	if err := errors.Join(os.WriteFile(patch, []byte(source), 0o600), os.WriteFile(overlay, list, 0o600)); err != nil {
		return "", err
	}
	return binary, program.Build(ctx, binary, "-overlay="+overlay)
}

// runPlanted fails unless each bug is caught in rounds that the true program passes.
func runPlanted(ctx context.Context, s settings, out io.Writer) (err error) {
	t := errand.New(ctx, "", nil)
	defer t.End(&err)
	sound := filepath.Join(t.TempDir(), "redoload")
	if err := program.Build(ctx, sound); err != nil {
		return err
	}
	for _, b := range bugs() {
		s.pair, s.fault, s.fakeKafka = b.pair, b.fault, true
		if err := b.hunt(ctx, s, sound, out); err != nil {
			t.Errorf("%s: %v", b.name, err)
		}
	}
	return nil
}

func (b bug) hunt(ctx context.Context, s settings, sound string, out io.Writer) (err error) {
	t := errand.New(ctx, "", nil)
	defer t.End(&err)
	pairs, err := s.pairs()
	if err != nil {
		return err
	}
	planted, err := b.build(ctx, t.TempDir())
	if err != nil {
		return err
	}
	// Each program has servers of its own, as their rounds have the same names.
	control := &campaign{settings: s, servers: newServers(t), program: sound}
	suspect := &campaign{settings: s, servers: newServers(t), program: planted, scratch: t.TempDir()}
	for number := range mostPlantedRounds {
		p := s.plan(number, pairs)
		if _, err := control.play(ctx, p); err != nil {
			return fmt.Errorf("the true program fails round %d: %w", number, err)
		}
		switch _, err := suspect.play(ctx, p); {
		case err == nil:
		case regexp.MustCompile(b.verdict).MatchString(err.Error()):
			verdict, _, _ := strings.Cut(err.Error(), "\n")
			fmt.Fprintf(out, "%s: caught in round %d of %s, which the true program passes\n  %.120s\n", b.name, number, p.pair, verdict)
			return nil
		default:
			return fmt.Errorf("round %d fails, but not by the checker's verdict %q: %w", number, b.verdict, err)
		}
	}
	return fmt.Errorf("it was not caught in %d rounds", mostPlantedRounds)
}
