package loader

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/discard"
	"github.com/redoload/redoload/loader/mapping"
	"github.com/redoload/redoload/loader/monitor"
	"github.com/redoload/redoload/loader/state"
)

const lostCure = `go on after an SCN up to which the target lacks nothing (a crash can leave its last commits there in part), with "redoload position FILE --set-scn N"; ` +
	`or load from the start again, on top of what is there, with "redoload position FILE --reset"`

// start opens both ends, and saves the start point before any row is written.
func (l *Loader) start(ctx context.Context) (change.Opened, *mapping.Mapper, error) {
	if _, err := l.checkHome(); err != nil {
		return change.Opened{}, nil, err
	}
	stored, err := l.open(ctx, change.Resume)
	if err != nil {
		return change.Opened{}, nil, err
	}
	opened, mapper, err := l.openSource(ctx, stored)
	if err != nil {
		return opened, nil, err
	}
	mapper.Warn()
	difference, err := l.checkStart(ctx, stored, opened, mapper)
	if err != nil {
		return opened, nil, err
	}
	if _, err := l.openDiscards(stored, change.Resume); err != nil {
		return opened, nil, err
	}
	if stored.Position == nil {
		l.warnOfStartingNow()
	}
	l.discards.Review(mapper.Maps)
	l.discards.Edited(difference.Edited)
	gaps, err := l.tendGaps(opened.Progress, nil, mapper.Maps, true)
	if err != nil {
		return opened, nil, err
	}
	records := slices.Concat(difference.Records, opened.Records, gaps)
	if len(records) > 0 || l.discards.Changed() || len(l.position.Cursor) == 0 || l.crew != nil ||
		l.position.Maps != difference.Digest || l.position.Source != opened.Progress.Source {
		next := l.position
		next.Progress, next.Maps = mapper.Conceal(opened.Progress), difference.Digest
		if err := l.commitStep(ctx, next, records); err != nil {
			return opened, nil, err
		}
	}
	if err := l.noteHome(); err != nil {
		return opened, nil, err
	}
	return opened, mapper, l.retry(ctx, func() error { return l.Target.Prepare(ctx, mapper.Maps) })
}

// Check makes a run's checks of the source and the target. It changes nothing,
// and does not disturb a running loader. The mapper is good beside an error too, unless it is nil.
func (l *Loader) Check(ctx context.Context) (opened change.Opened, mapper *mapping.Mapper, err error) {
	defer func() { err = errors.Join(err, l.close()) }()
	if _, err := l.checkHome(); err != nil {
		return opened, nil, err
	}
	stored, unread := l.Target.Peek(ctx)
	prober, probes := l.Target.(change.Prober)
	if unread != nil && (!probes || change.KindOf(unread) != change.Stop) {
		return opened, nil, unread
	}
	if err = l.checkLanes(stored.Position); err == nil && laneCount(stored.Position) > 1 {
		_, err = l.Standings(ctx)
	}
	if err != nil {
		return opened, nil, err
	}
	// The probe names all missing rights, where Peek and Holds would stop at the first.
	opened, mapper, err = l.openSource(ctx, stored)
	if err != nil {
		return opened, nil, cmp.Or(unread, err)
	}
	if probes {
		if err := cmp.Or(prober.Probe(ctx, mapper.Maps), unread); err != nil {
			return opened, mapper, err
		}
	}
	_, err = l.checkStart(ctx, stored, opened, mapper)
	return opened, mapper, err
}

func (l *Loader) open(ctx context.Context, mode change.OpenMode) (stored change.Stored, err error) {
	// Opening the target would shut a newer loader out, and cut off what that had written ahead.
	if err := discard.CheckFormat(l.Plan.Discards.Path); err != nil {
		return stored, err
	}
	err = l.retry(ctx, func() error {
		stored, err = l.Target.Open(ctx, mode)
		return err
	})
	if err == nil && stored.Position != nil {
		l.position = *stored.Position
	}
	l.records = map[string]json.RawMessage{}
	maps.Copy(l.records, stored.Records)
	if err == nil && l.Plan.Parallel.Lane <= 1 {
		err = l.muster(ctx, stored, mode)
	}
	return stored, err
}

func (l *Loader) openSource(ctx context.Context, stored change.Stored) (opened change.Opened, mapper *mapping.Mapper, err error) {
	if err = l.checkName(stored); err != nil {
		return opened, nil, err
	}
	if opened, err = l.Source.Open(ctx, stored, change.Resume); err != nil {
		return opened, nil, err
	}
	if mapper, err = mapping.Open(l.Plan, opened, stored.Records, l.Target); err == nil {
		mapper.Outgoing(metIn(stored.Records).Tables)
		err = mapper.Exposes()
	}
	return opened, mapper, err
}

// checkStart refuses to go on where that would leave a wrong copy.
func (l *Loader) checkStart(ctx context.Context, stored change.Stored, opened change.Opened, mapper *mapping.Mapper) (
	difference mapping.Difference, err error,
) {
	difference = mapper.Compare(stored.Records, opened.Loading)
	if stored.Position == nil {
		err = l.checkFirstRun(ctx, mapper.Maps)
	} else if stored.Position.Maps != "" && len(difference.Unsafe) > 0 {
		err = editedMaps(difference.Unsafe)
	} else {
		err = l.checkEmpty(ctx, mapper.Landings(stored.Records), stored.Position.Started())
	}
	return difference, err
}

func (l *Loader) checkName(stored change.Stored) error {
	if stored.Position == nil || stored.Position.Loader == l.Plan.Name {
		return nil
	}
	return change.Stopf("the position in %s is that of loader %s, not %s", l.Plan.State, stored.Position.Loader, l.Plan.Name).
		WithCure(`give each loader a State folder of its own; if this one was renamed, run "redoload position FILE --accept"`)
}

// checkFirstRun tells a first run from one whose position is lost.
func (l *Loader) checkFirstRun(ctx context.Context, maps []*change.Map) error {
	holds, err := l.holds(ctx, maps)
	if err != nil {
		return err
	}
	if holds != "" {
		return change.Stopf("loader %s has no position in %s, but %s already holds data: the position is lost, or the data is another's",
			l.Plan.Name, l.where(), holds).WithCure("if it is another's, choose another destination; otherwise " + lostCure)
	}
	if ranBefore, err := l.checkHome(); err != nil || !ranBefore {
		return err
	}
	return change.Stopf("loader %s has no position in %s, but %s shows that it had one: the position is lost",
		l.Plan.Name, l.where(), l.Plan.State).WithCure(lostCure)
}

// warnOfStartingNow covers what checkFirstRun cannot see: a receiver is not read back, and finished files are taken away.
func (l *Loader) warnOfStartingNow() {
	if l.Plan.Start.Kind == grammar.StartNow && strings.HasPrefix(l.Target.Home(), "the state folder") {
		slog.Warn(fmt.Sprintf("loader %s takes this for its first run, and starts now; if it has run before, %s was lost, "+
			"and the commits since then are skipped unless position --set-scn goes back to them", l.Plan.Name, l.Plan.State))
	}
}

// checkEmpty refuses to load a map on top of other rows. A file or a topic may well hold other maps' messages.
func (l *Loader) checkEmpty(ctx context.Context, landings []mapping.Landing, resuming bool) error {
	_, keepsTables := l.Target.(change.TableKeeper)
	var problems []error
	for _, landing := range landings {
		if !keepsTables && (!landing.Again || !resuming) {
			continue
		}
		holds, err := l.holds(ctx, []*change.Map{landing.Map})
		if err != nil {
			return err
		}
		if holds != "" {
			problems = append(problems, landing.Refusal(holds))
		}
	}
	return errors.Join(problems...)
}

func (l *Loader) holds(ctx context.Context, maps []*change.Map) (name string, err error) {
	err = l.retry(ctx, func() (err error) {
		name, err = l.Target.Holds(ctx, maps)
		return err
	})
	return name, err
}

// where names the position's home, with the path that Home leaves out.
func (l *Loader) where() string {
	return strings.Replace(l.Target.Home(), "the state folder", "the state folder "+l.Plan.State, 1)
}

func editedMaps(unsafe []string) error {
	const shown = 10
	list := strings.Join(unsafe[:min(shown, len(unsafe))], "\n  ")
	if len(unsafe) > shown {
		list += "\n  and " + monitor.Count(len(unsafe)-shown, "more table")
	}
	return change.Stopf("the tables differ from those that the position was saved with:\n  %s", list).
		WithCure(`undo the edit; or load them again from a live source, with "redoload resync FILE TABLE..." (TABLE/MAP for one map, and for Audit); ` +
			`or bring the target up to date by other means, and run "redoload position FILE --accept"`)
}

// checkHome refuses a position that is looked for in another place than it was last stored.
func (l *Loader) checkHome() (ranBefore bool, err error) {
	home, err := state.Home(l.Plan.State)
	if err != nil || home == "" || home == l.Target.Home() {
		return home != "", err
	}
	return true, change.Stopf("loader %s kept its position in %s, but the control file now puts it in %s", l.Plan.Name, home, l.Target.Home()).
		WithCure(`undo the edit; or read the SCN with "redoload position FILE" before the edit, and after it run ` +
			`"redoload position FILE --set-scn N"; or start again with "redoload position FILE --reset"`)
}

func (l *Loader) noteHome() error {
	if home, err := state.Home(l.Plan.State); err == nil && home == l.Target.Home() {
		return nil
	}
	return state.SetHome(l.Plan.State, l.Target.Home())
}
