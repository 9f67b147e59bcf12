package power

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/state"
	"github.com/redoload/redoload/regress/diskrig"
	"github.com/redoload/redoload/regress/require"
)

// trialsAt returns the ways to disturb the work at a step.
func trialsAt(before, at step, seed uint64) [][]blow {
	is := func(s step, start string) bool { return strings.HasPrefix(s.name, start) }
	switch {
	case is(at, "after fsync"):
		return [][]blow{{{at: at, loss: true, seed: seed / 2 % 2 * seed}}}
	case is(at, "after rename"):
		return [][]blow{{{at: at, loss: true}}, {{at: at, loss: true, seed: seed}}}
	case is(at, "after"):
		return [][]blow{{{at: at, loss: true, seed: seed}}}
	case is(at, "before fsync") && !is(before, "after fsync"):
		// A kill leaves what was not synced in sight, and the next run may build on it.
		return [][]blow{{{at: at}}, {{at: at}, {at: step{anyStep, 1 + int(seed*7%60)}, loss: true}}}
	case is(at, "before write"):
		return [][]blow{{{at: at, fill: true, loss: seed%3 == 0, seed: seed}}}
	}
	return nil // the disk is as it was after the last step
}

func TestEveryStep(t *testing.T) {
	for name, c := range scenes() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, c)
			steps, want := s.finish()
			var trials [][]blow
			for i, at := range steps {
				trials = append(trials, trialsAt(steps[max(i-1, 0)], at, uint64(i+1))...)
			}
			n, struck := require.Size(1, len(trials)), 0
			for i := range n {
				s.reset()
				for j, b := range trials[(2*i+1)*len(trials)/(2*n)] {
					if _, fell := s.pass(b); fell && j == 0 {
						struck++
					}
				}
				if _, got := s.finish(); got != want {
					s.fail("got\n%s\nwant\n%s", got, want)
				}
			}
			// On a slow machine, steps come and go with the clock.
			t.Logf("%d steps; %d of %d trials met theirs", len(steps), struck, n)
			if struck < require.Size(0, n/2) {
				t.Error("too few")
			}
		})
	}
}

func TestARunSyncsWhatAKilledOneHadNot(t *testing.T) {
	for name, c := range map[string]struct {
		scene string
		blows []blow
	}{
		"the state folder":  {"one file", []blow{{at: step{"after create load/state", 1}}}},
		"the output folder": {"one file", []blow{{at: step{"after create out/files", 1}}}},
		"a table's folder":  {"rotated files", []blow{{at: step{"after create out/files/SHOP/TOOL", 1}}}},
		"SQLite's folder":   {"SQLite", []blow{{at: step{"after create copy/db", 1}}}},
		"the discard file":  {"discards", []blow{{at: step{"after rename load-aside/rows/discards", 1}}}},
		"its folder":        {"discards", []blow{{at: step{"after create load-aside/rows", 1}}}},
		"a queue's position": {"a queue", []blow{
			{at: step{"after rename out/q/position.json", 2}}, {at: step{"after rename out/q/head.json", 1}, loss: true},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, scenes()[c.scene])
			for _, b := range c.blows {
				if steps, struck := s.pass(b); !struck {
					s.fail("there was no such step: %v", steps)
				}
			}
			s.finish()
		})
	}
}

func TestRowsThatWereCutOffStayAway(t *testing.T) {
	s := newStage(t, scenes()["one file"])
	s.pass(blow{at: step{"after write out/files/all.jsonl", 1}})
	s.Must(s.disk.Sync())
	s.Succeed("run", "load.ini", "--until-scn", "1000001").Want(t, 0, "never committed")
	if s.losePower(0); s.Read("disk/out/files/all.jsonl") != "" {
		t.Error(files(s))
	}
}

func TestTheNoteOfFinishedFilesLasts(t *testing.T) {
	s := newStage(t, scenes()["rotated files"])
	s.pass(blow{loss: true})
	s.Must(os.RemoveAll(s.Path("disk/load")))
	s.Must(os.RemoveAll(s.Path("disk/out/files/SHOP")))
	s.Run("run", "load.ini").Want(t, 1, "the note of finished files")
}

func TestARequestLastsUntilItIsDoneAndNoLonger(t *testing.T) {
	dir := t.TempDir()
	disk := diskrig.New(t, dir)
	check := func(err error, want int) {
		t.Helper()
		lossErr := disk.PowerLoss(nil)
		requests, requestsErr := state.Requests(dir)
		letters, lettersErr := state.Letters(dir)
		if err = errors.Join(err, lossErr, requestsErr, lettersErr); err != nil || len(requests)+len(letters) != want {
			t.Fatalf("%v and %v are left, want %d: %v", requests, letters, want, err)
		}
	}
	request, err := state.Ask(dir, "SHOP.PART", "")
	check(err, 1)
	check(request.Done(), 0)
	letter, err := state.Post(dir, []byte("{}"))
	check(err, 1)
	_, err = letter.Withdraw()
	check(err, 0)
}
