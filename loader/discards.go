package loader

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/discard"
	"github.com/redoload/redoload/loader/monitor"
	"github.com/redoload/redoload/loader/state"
)

// Wish is what an operator asks to be done with discarded changes: first Drop, then Retry.
// The running loader reads it from the state folder.
type Wish struct {
	Drop  []string `json:"drop,omitempty"`
	Retry bool     `json:"retry,omitempty"`
	// Listed says that Drop is all that the file has listed, so some may have been resolved since.
	Listed bool `json:"listed,omitempty"`
	// Clear is a wish of its own, about the gaps.
	Clear *Clearance `json:"clear,omitempty"`
}

// Outcome is what has been committed for a Wish.
type Outcome struct {
	Dropped    int `json:"dropped"`
	Applied    int `json:"applied"`
	Unresolved int `json:"unresolved"`
	// Missing counts those of Applied that found no row, and that On_Missing has let pass.
	Missing uint64 `json:"missing"`
	// Cleared counts the maps that were taken out of a gap.
	Cleared int `json:"cleared,omitempty"`
}

// answer is an Outcome on its way back from the running loader.
type answer struct {
	Outcome
	Error string      `json:"error,omitempty"`
	Kind  change.Kind `json:"kind,omitempty"`
}

func (l *Loader) openDiscards(stored change.Stored, mode change.OpenMode) (remarks []string, err error) {
	l.discards, remarks, err = discard.Open(l.Plan.Discards.Path, l.Plan.Name, stored.Position, mode)
	return remarks, err
}

// Resolve carries out a wish, or waits for the running loader to do so. Source may be nil without Retry.
func (l *Loader) Resolve(ctx context.Context, wish Wish) (outcome Outcome, err error) {
	var letter *state.Letter
	for {
		var reply []byte
		alone := false
		err := l.locked(func() (err error) {
			if alone = true; letter != nil {
				if reply, err = letter.Withdraw(); reply != nil || err != nil {
					return err
				}
			}
			outcome, err = l.resolveAlone(ctx, wish)
			return err
		})
		if !alone && change.KindOf(err) == change.Fenced {
			if letter == nil {
				slog.Info("a loader is running; waiting for it to do this at its next checkpoint")
				text, _ := json.Marshal(wish) // only strings
				letter, err = state.Post(l.Plan.State, text)
			} else if reply, err = letter.Reply(); reply == nil && err == nil && change.Pause(ctx, 100*time.Millisecond) != nil {
				_, err = letter.Withdraw()
				err = errors.Join(err, change.Errorf(change.Fenced, "stopped by a signal before the running loader answered").
					WithCure(`"redoload discards FILE" shows what is left`))
			}
		}
		switch {
		case reply != nil:
			var a answer
			if err = errors.Join(err, json.Unmarshal(reply, &a)); a.Error != "" {
				err = change.Errorf(a.Kind, "%s", a.Error)
			}
			return a.Outcome, err
		case alone || err != nil:
			return outcome, err
		}
	}
}

func (l *Loader) resolveAlone(ctx context.Context, wish Wish) (Outcome, error) {
	var maps []*change.Map
	if wish.Retry {
		_, mapper, err := l.start(ctx)
		if err != nil {
			return Outcome{}, err
		}
		maps = mapper.Maps
	} else if err := l.openWithoutSource(ctx); err != nil {
		return Outcome{}, err
	}
	outcome, err := l.grant(ctx, wish, maps)
	if err == nil && wish.Retry {
		err = l.finish(ctx, change.Ending)
	}
	return outcome, err
}

func (l *Loader) openWithoutSource(ctx context.Context) error {
	if _, err := l.checkHome(); err != nil {
		return err
	}
	stored, err := l.open(ctx, change.Resume)
	if err == nil {
		err = l.checkName(stored)
	}
	if err == nil {
		_, err = l.openDiscards(stored, change.Resume)
	}
	return err
}

// serve grants the wishes that have been left for the running loader.
func (l *Loader) serve(ctx context.Context, maps []*change.Map) error {
	letters, err := state.Letters(l.Plan.State)
	if err != nil {
		return err
	}
	for _, letter := range letters {
		var wish Wish
		var a answer
		fault := json.Unmarshal(letter.Text, &wish)
		serial := l.position.Serial
		if fault == nil {
			a.Outcome, fault = l.grant(ctx, wish, maps)
		}
		if fault != nil {
			a.Error, a.Kind = fault.Error(), change.KindOf(fault)
		} else if l.position.Serial != serial && wish.Clear == nil {
			slog.Info(fmt.Sprintf("on request, applied %s and dropped %d", monitor.Count(a.Applied, "discarded change"), a.Dropped))
		}
		text, _ := json.Marshal(a) // only numbers and a string
		if err := letter.Answer(text); err != nil {
			return err
		}
		// An unknown id is the asker's mistake, and has touched nothing.
		if _, mistake := errors.AsType[discard.UnknownID](fault); fault == nil || mistake {
			continue
		}
		if !l.takeBack(ctx, fault) {
			return fault
		}
		slog.Warn("the request has failed, and the run goes on: " + fault.Error())
	}
	return nil
}

// takeBack undoes a wish that has failed, and reports whether the run can go on. Messages may have gone out for good.
func (l *Loader) takeBack(ctx context.Context, fault error) bool {
	if _, keepsTables := l.Target.(change.TableKeeper); !keepsTables || change.KindOf(fault) == change.Fenced || l.undo(ctx) != nil {
		return false
	}
	l.discards.Close()
	_, err := l.openDiscards(change.Stored{Position: &l.position}, change.Resume)
	return err == nil
}

// grant commits each part of a wish in a checkpoint of its own, which leaves the progress as it is.
func (l *Loader) grant(ctx context.Context, wish Wish, maps []*change.Map) (outcome Outcome, err error) {
	if wish.Clear != nil {
		return l.grantClearance(ctx, *wish.Clear)
	}
	before := l.discards.Count()
	defer func() { outcome.Unresolved = l.position.Discards.Count }()
	if wish.Listed {
		wish.Drop = slices.DeleteFunc(wish.Drop, func(id string) bool { return !l.discards.Has(id) })
	}
	if err := l.discards.Drop(wish.Drop); err != nil {
		return outcome, err
	}
	if l.discards.Changed() {
		if err := l.commitStep(ctx, l.position, nil); err != nil {
			return outcome, err
		}
	}
	if outcome.Dropped = before - l.discards.Count(); !wish.Retry {
		return outcome, nil
	}
	// The other rows of a copy got NULL in a new column. A message can leave it out.
	var added change.Value
	if _, keepsTables := l.Target.(change.TableKeeper); keepsTables {
		added = change.Null()
	}
	sieve, done := l.discards.Retry(maps, added, l.Plan.State)
	defer done()
	if sieve == nil {
		return outcome, nil
	}
	if err := l.commitSifted(ctx, sieve, true, l.position, nil); err != nil {
		return outcome, err
	}
	outcome.Applied = before - outcome.Dropped - l.position.Discards.Count
	if matcher, ok := l.Target.(change.Matcher); ok && outcome.Applied > 0 {
		for _, n := range matcher.Missing() {
			outcome.Missing += n
		}
	}
	return outcome, l.discards.Committed()
}
