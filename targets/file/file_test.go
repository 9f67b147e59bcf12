package file

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/state"
	"github.com/redoload/redoload/regress/targettest"
)

func TestFileSuite(t *testing.T) {
	for name, output := range map[string][]string{
		"plain": {"new/all.jsonl"}, "per table": {"{schema}/{table}.jsonl"}, "gzip": {"all.jsonl.gz"}, "zstd": {"{table}.jsonl.zst"},
		"rotating": {"{date}/all.jsonl", "file~rotate~700"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			targettest.Run(t, func(t *testing.T) targettest.Fixture {
				r := newRig(t, output...)
				return targettest.Fixture{
					New:  func() change.Target { return New(r.plan) },
					Kill: func(target change.Target) { kill(target.(*Target)) },
					Table: func(m *change.Map) []targettest.Row {
						var data []byte
						for _, name := range slices.Concat(r.files()) {
							data = append(data, r.read(name)...)
						}
						return targettest.Replay(t, m, slices.Collect(bytes.Lines(data)), false, false)
					},
				}
			})
		})
	}
}

func TestStreamSuite(t *testing.T) {
	targettest.Run(t, func(t *testing.T) targettest.Fixture {
		plan, out := newRig(t, "unused").plan, new(bytes.Buffer)
		return targettest.Fixture{
			New: func() change.Target { return NewStream(plan, out) },
			Table: func(m *change.Map) []targettest.Row {
				return targettest.Replay(t, m, slices.Collect(bytes.Lines(out.Bytes())), false, true)
			},
			Repeats: true, WriteOnly: true,
		}
	})
}

const line = `{"id":"1"}` + "\n"

// firstRelease is what the first release stored for a file of that one line.
const firstRelease = `{"file":"out/all.jsonl","length":11,"tail_crc32":378912253}`

func TestOpenFindsTheFileChanged(t *testing.T) {
	long := `{"id":"` + strings.Repeat("x", 200_000)
	for name, test := range map[string]struct{ found, refusal, left string }{
		"as it was":              {found: line, left: line},
		"a torn tail":            {found: line + line + `{"id":"3`, left: line},
		"emptied":                {found: "", refusal: "has 0 bytes, but 11 were committed", left: ""},
		"replaced":               {found: "other text, longer", refusal: "is not the file", left: "other text, longer\n"},
		"replaced by a torn one": {found: `{"id":"2"}` + "\n" + long, refusal: "is not the file", left: `{"id":"2"}` + "\n"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "all.jsonl")
			must(t, state.NewStore(r.plan.State).Save(change.Position{Serial: 1, Target: json.RawMessage(firstRelease)}, nil))
			r.put("all.jsonl", test.found)
			err := r.move(change.Resume)
			if test.refusal != "" {
				if wantError(t, err, test.refusal); string(r.read("all.jsonl")) != test.found {
					t.Fatal("the file was changed")
				}
				err = r.move(change.Accept)
			} else if stored, _ := r.target().Peek(t.Context()); string(stored.Position.Target) != firstRelease {
				t.Fatalf("the stored form is now %s", stored.Position.Target)
			}
			if got := r.read("all.jsonl"); err != nil || string(got) != test.left {
				t.Fatalf("got %v, and the file has %.50q", err, got)
			}
			must(t, r.run(transaction(7, 1, r.maps[0])))
			if rest, _ := bytes.CutPrefix(r.read("all.jsonl"), []byte(test.left)); !json.Valid(rest) {
				t.Fatalf("the next run added %q", rest)
			}
		})
	}
}

func (r *rig) put(name, content string) {
	must(r.t, os.MkdirAll(filepath.Dir(r.path(name)), 0o700))
	must(r.t, os.WriteFile(r.path(name), []byte(content), 0o600))
}

func TestAFileMovedDuringARunStopsIt(t *testing.T) {
	for _, path := range []string{"all.jsonl", "{table}.jsonl", "{n}.jsonl"} {
		r := newRig(t, path)
		target := r.started()
		must(t, r.commit(target, transaction(1, 1, r.maps[0])))
		name := slices.Concat(r.files())[0]
		must(t, os.Rename(r.path(name), r.path("moved")))
		r.put(name, string(r.read("moved")))
		wantError(t, r.commit(target, transaction(2, 1, r.maps[0])), "moved or changed")
	}
}

func TestTwoLoadersCannotShareAPath(t *testing.T) {
	for path, same := range map[string]string{"all.jsonl": "all.jsonl", "{date}/{table}-{n}.jsonl": "{DATE}/{Table}-{N}.jsonl"} {
		r, other := newRig(t, path), newRig(t, same)
		r.started()
		other.plan.Output.File.Path = r.path(same)
		if err := other.move(change.Resume); change.KindOf(err) != change.Fenced {
			t.Fatalf("%s: got %v", path, err)
		}
	}
}
