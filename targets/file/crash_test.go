package file

import (
	"bytes"
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
)

type crash struct{}

func survive(target *Target) {
	if cause := recover(); cause != nil && cause != (crash{}) {
		panic(cause)
	}
	kill(target)
}

// play runs from the stored position to the end, unless step panics with a crash.
func (r *rig) play(step func(verb, path string)) (ended bool) {
	a, b := r.maps[0], r.maps[1]
	checkpoints := [][]change.List{{transaction(1, 1, a), transaction(2, 1, a), transaction(3, 2, a, b)}, {transaction(4, 2, b, a)}}
	target := New(r.plan)
	target.step = step
	defer survive(target)
	must(r.t, r.start(target))
	for r.serial <= uint64(len(checkpoints)) {
		must(r.t, r.commit(target, checkpoints[r.serial-1]...))
	}
	must(r.t, r.finish(target, change.Ending))
	return true
}

// consume moves the visible files into taken.
func (r *rig) consume(taken map[string]string) {
	r.t.Helper()
	visible, _ := r.files()
	for _, name := range visible {
		if _, again := taken[name]; again {
			r.t.Fatalf("%s came twice", name)
		}
		taken[name] = string(r.read(name))
		must(r.t, os.Remove(r.path(name)))
	}
}

func crashOutputs() map[string][]string {
	return map[string][]string{
		"one file":  {"all.xml~record~XML"},
		"per table": {"{table}/all.xml.zst~record~XML"},
		"rolling":   {"{date}/{table}-{n}.xml.gz~transaction~XML"},
		"rotating":  {"all.jsonl", "file~rotate~1"},
	}
}

func TestCrashAtEveryStep(t *testing.T) {
	for name, output := range crashOutputs() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			clean, want, steps := newRig(t, output...), map[string]string{}, 0
			clean.play(func(string, string) { steps++ })
			clean.consume(want)
			for name, content := range want {
				if err := xml.Unmarshal([]byte(content), new(any)); strings.Contains(name, ".xml") && err != nil || len(ids([]byte(content))) == 0 {
					t.Fatalf("%s (%v): %s", name, err, content)
				}
			}
			if steps < 8 || len(want) == 0 {
				t.Fatalf("%d steps made %d files", steps, len(want))
			}
			for at := range steps {
				r, got, n := newRig(t, output...), map[string]string{}, 0
				ended := r.play(func(verb, path string) {
					if n++; n <= at {
						return
					} else if data, _ := os.ReadFile(path); verb == "write" {
						must(t, os.WriteFile(path, append(data, "torn"...), 0o600))
					}
					panic(crash{})
				})
				// Recovery then crashes at each step that it has not crashed at yet.
				for seen, recovered := map[string]bool{}, false; !recovered; {
					if r.plan.Output.File.Rolls() {
						r.consume(got)
					}
					recovered = r.crashInRecovery(seen)
				}
				r.play(func(string, string) {})
				r.consume(got)
				r.want(0)
				for name := range want {
					if ended || got[name] != want[name] || len(got) != len(want) {
						t.Fatalf("after a crash at step %d, got %q, want %q", at, got, want)
					}
				}
			}
		})
	}
}

func (r *rig) crashInRecovery(seen map[string]bool) (recovered bool) {
	target := New(r.plan)
	target.step = func(verb, path string) {
		if !seen[verb+path] {
			seen[verb+path] = true
			panic(crash{})
		}
	}
	defer survive(target)
	must(r.t, r.open(target, change.Resume))
	return true
}

// A kill keeps what is not synced, so the order that a loss of power depends on needs a test of its own.
func TestSyncOrder(t *testing.T) {
	for name, output := range crashOutputs() {
		r, unsynced, verbs := newRig(t, output...), map[string]bool{}, []string{}
		r.play(func(verb, path string) {
			switch verbs = append(verbs, verb); verb {
			case "write":
				unsynced[path] = true
			case "sync":
				delete(unsynced, path)
			case "create":
				unsynced[filepath.Dir(path)] = true
			case "rename":
				unsynced[filepath.Dir(path)] = true
				if stored, err := r.target().Peek(t.Context()); err != nil || !bytes.Contains(stored.Position.Target, []byte(filepath.Base(path))) {
					t.Fatalf("%s: %s is renamed before the position says so", name, path)
				}
			case "save":
				if len(unsynced) > 0 {
					t.Fatalf("%s: the position is saved before %v are synced", name, unsynced)
				}
			}
		})
		if !slices.Contains(verbs, "write") || slices.Contains(verbs, "rename") == (name == "one file") {
			t.Fatalf("%s: the steps were %v", name, verbs)
		}
	}
}
