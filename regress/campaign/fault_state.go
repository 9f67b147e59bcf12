package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/redoload/redoload/loader/state"
	"github.com/redoload/redoload/regress/expect"
)

// recoverable leaves out rows that wait in an unfinished file: without the position they count as missing, and the source has let them go.
func recoverable(p pair) bool { return !p.from.forgets || p.to.name != finishedFilesTarget().name }

// deletedState takes the folder from a loader that is killed, or from one that goes on.
func deletedState() faultKind {
	return faultKind{"deleted-state", 1, recoverable, func(r *round, dice *rand.Rand) bool {
		p, hit := r.strikeAt(atTarget|atDisk, dice, (*process).freeze)
		if !hit {
			return false
		}
		if dice.IntN(2) == 0 {
			p.kill()
			p.wait()
		}
		claimed := r.claimed()
		// A change that was under way may still add a file.
		for tries := 0; os.RemoveAll(r.path(stateDir)) != nil; tries++ {
			if tries == 10 {
				r.t.Fatal("the state folder cannot be removed")
			}
		}
		p.wake()
		p.want(killed, done, stopped, later)
		if r.to.keepsPosition {
			r.finish(loadFile)
		} else {
			r.mend(claimed)
		}
		return true
	}}
}

// damagedState harms one file, after a kill.
func damagedState() faultKind {
	return faultKind{"damaged-state", 1, recoverable, func(r *round, dice *rand.Rand) bool {
		hit := r.killAtStep(dice)
		claimed := r.claimed()
		var files []string
		for _, pattern := range []string{"home", "position.json", "records-*.json"} {
			found, err := filepath.Glob(r.path(stateDir + "/" + pattern))
			r.must(err)
			files = append(files, found...)
		}
		if len(files) > 0 {
			r.damage(files[dice.IntN(len(files))], dice)
		}
		r.mend(claimed)
		return hit && len(files) > 0
	}}
}

func (r *round) damage(file string, dice *rand.Rand) {
	data, err := os.ReadFile(file)
	r.must(err)
	at := int(dice.Float64() * float64(len(data)))
	switch how := dice.IntN(5); {
	case how == 0 || len(data) == 0:
		r.note("%s is removed", file)
		r.must(os.Remove(file))
		return
	case how == 1:
		r.note("%s is cut at byte %d", file, at)
		data = data[:at]
	case how == 2:
		r.note("%s has zeros from byte %d", file, at)
		clear(data[at:])
	default:
		r.note("%s has a wrong bit in byte %d", file, at)
		data[at] ^= 1 << dice.IntN(7)
	}
	r.must(os.WriteFile(file, data, 0o600))
}

// claimed returns the SCN through which the position in the state folder calls the target complete, or 0.
func (r *round) claimed() uint64 {
	stored, err := state.NewStore(r.path(stateDir)).Peek()
	if r.must(err); stored.Position == nil {
		return 0
	}
	if len(stored.Position.Delivered) > 0 {
		return stored.Position.SCN - 1
	}
	return stored.Position.SCN
}

// checkBeforeMending keeps the cure, which sends again whatever is missing, from hiding what an earlier fault has lost.
func (r *round) checkBeforeMending(target messageTarget, claimed uint64) {
	if r.to.name == finishedFilesTarget().name { // the rows of a run that has not ended are not shown yet
		shown := r.finished
		for _, m := range target.streams()[0] {
			shown = max(shown, m.CommitSCN-1)
		}
		claimed = min(claimed, shown)
	}
	r.note("the target must be complete through SCN %d", claimed)
	r.must(target.checkThrough(claimed))
}

// mend runs the loader, and follows the cure if it stops. claimed is from before the harm.
func (r *round) mend(claimed uint64) {
	defer func() { r.must(r.disk.Sync()) }() // or a loss of power could take back the harm alone
	messages, readable := r.target.(messageTarget)
	if readable && !r.to.keepsPosition {
		r.checkBeforeMending(messages, claimed)
	}
	if _, err := os.Stat(r.path(stateDir + "/position.json")); err != nil && !r.to.keepsPosition {
		r.startsAt(0) // a service's loader takes this for a first run
		r.restarts++
	}
	if server, forgets := r.source.(*outbound); forgets {
		server.ShowLow()
	}
	p := r.settle(loadFile)
	if p.want(done, stopped); p.exit == done {
		return
	}
	switch {
	case r.to.keepsPosition:
		r.must(os.RemoveAll(r.path(stateDir)))
	case p.said("kept its position in"): // which is sound, so undoing the harm is enough
		r.must(os.Remove(r.path(stateDir + "/home")))
	case readable && (p.said("--set-scn") || r.from.forgets && p.said("start at a later SCN")):
		scn := r.lastWhole(messages)
		r.startsAt(scn)
		r.restarts++
		r.start("position", loadFile, "--set-scn", fmt.Sprint(scn)).want(done)
	default:
		r.t.Fatalf("the stop names no cure:\n%s", &p.output)
	}
	r.finish(loadFile)
}

// startsAt gives the redo reader a Dictionary that describes the start point, as it demands.
func (r *round) startsAt(scn uint64) {
	if _, reads := r.source.(*redo); reads {
		r.writeDictionary(scn)
	}
}

// lastWhole returns the last commit SCN up to which the target lacks nothing. What it has of later commits may come once more.
func (r *round) lastWhole(target messageTarget) (scn uint64) {
	streams, want := target.streams(), r.wanted()
	has := map[identity]bool{}
	for _, m := range slices.Concat(streams...) {
		has[identify(m)] = true
	}
	scn = r.work.reach(r.fed - 1)
	for _, m := range want {
		if !has[identify(m)] {
			scn = min(scn, m.CommitSCN-1)
		}
	}
	// A repeat that a kill has broken off must be finished, or a key would keep an old value as its last.
	// It was sent whole up to what the loader has acknowledged, and an outbound server goes back no further.
	var acknowledged uint64
	if server, forgets := r.source.(*outbound); forgets && len(server.Low()) > 0 {
		acknowledged = server.Low().CommitSCN()
	}
	for _, stream := range streams {
		if n := len(stream) - 1; r.to.keyed && n > 0 && slices.ContainsFunc(stream[:n], func(m expect.Message) bool { return m.ID == stream[n].ID }) {
			r.note("the target lacks nothing through SCN %d, and ends with a repeat of SCN %d", scn, stream[n].CommitSCN)
			scn = min(scn, max(stream[n].CommitSCN-1, acknowledged))
		}
	}
	target.excuse(streams, scn)
	return scn
}
