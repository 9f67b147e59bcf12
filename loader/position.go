package loader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping"
	"github.com/redoload/redoload/loader/monitor"
)

// Position returns the stored position, or nil, without disturbing a running loader.
func (l *Loader) Position(ctx context.Context) (*change.Position, error) {
	stored, err := l.Stored(ctx)
	return stored.Position, err
}

// Stored is Position with the records.
func (l *Loader) Stored(ctx context.Context) (stored change.Stored, err error) {
	defer func() { err = errors.Join(err, l.close()) }()
	if _, err := l.checkHome(); err != nil {
		return stored, err
	}
	stored, err = l.Target.Peek(ctx)
	return stored, cmp.Or(err, l.checkName(stored))
}

// Moved is a position before and after the operator moved it. From is nil if there was none.
type Moved struct {
	From *change.Position
	To   change.Position
	// Accepted describes the differences that were taken on the operator's word.
	Accepted []string
	// Discards says what has become of the discarded changes.
	Discards []string
	// Behind are the lanes that had not reached From.
	Behind []Standing
	// Gaps are all that there are after the move.
	Gaps change.Gaps
}

const outdated = "can no longer be retried, as that might undo newer changes"

func (m *Moved) note(discards int, fate string) {
	if discards > 0 {
		m.Discards = append(m.Discards, monitor.Count(discards, "discarded change")+" "+fate)
	}
}

// Reset makes the next run a first run, whatever the target holds.
func (l *Loader) Reset(ctx context.Context) (Moved, error) {
	return l.move(ctx, change.Replace, func(stored change.Stored, moved *Moved) ([]change.Record, error) {
		kept, err := l.discards.Clear()
		if kept != "" {
			moved.Discards = append(moved.Discards, "the discarded changes are given up; a copy of them is "+kept)
		}
		l.gapsOfReset(moved)
		return forget(stored), err
	})
}

// SetSCN makes the next run deliver the commits after scn. With accept, that run
// also takes the maps as it finds them, and the SCN for one of the newest incarnation.
func (l *Loader) SetSCN(ctx context.Context, scn uint64, accept bool) (Moved, error) {
	return l.move(ctx, change.Replace, func(_ change.Stored, moved *Moved) ([]change.Record, error) {
		moved.To.Progress, moved.To.Maps = change.Progress{Source: l.position.Source, SCN: scn, Loads: l.position.Loads}, l.position.Maps
		if accept {
			moved.To.Maps, moved.To.Source.Resetlogs, moved.To.Source.ResetlogsSCN = "", 0, 0
		}
		l.gapsOfSetSCN(moved, scn, accept)
		moved.note(l.discards.Rewind(scn), "taken out of the discard file, to be read again")
		if accept || scn > l.position.SCN || scn == l.position.SCN && len(l.position.Delivered) > 0 {
			moved.note(l.discards.Outdate("", "the position has since been moved past changes that may be newer"), outdated)
		}
		return nil, nil
	})
}

// Accept takes changed maps, a changed target and a new incarnation on the operator's word.
func (l *Loader) Accept(ctx context.Context) (Moved, error) {
	if _, err := l.checkHome(); err != nil {
		return Moved{}, err
	}
	return l.move(ctx, change.Accept, func(stored change.Stored, moved *Moved) ([]change.Record, error) {
		if stored.Position == nil {
			return nil, change.Stopf("loader %s has no position in %s, so there is nothing to accept", l.Plan.Name, l.where()).
				WithCure(lostCure)
		}
		opened, err := l.Source.Open(ctx, stored, change.Accept)
		if err != nil {
			return nil, err
		}
		mapper, err := mapping.Open(l.Plan, opened, stored.Records, l.Target)
		if err != nil {
			return nil, err
		}
		trusted := mapper.Trust()
		difference := mapper.Compare(stored.Records, opened.Loading)
		moved.To.Progress, moved.To.Maps, moved.Accepted = mapper.Conceal(opened.Progress), difference.Digest, append(difference.Unsafe, trusted...)
		moved.To.Split = stored.Position.Split
		if was, now := stored.Position.Progress, opened.Progress; was.Source.Resetlogs != 0 && was.Source.Resetlogs != now.Source.Resetlogs {
			moved.Accepted = append(moved.Accepted, fmt.Sprintf("the database was opened with RESETLOGS at SCN %d and has lost any commits "+
				"from there on; the target keeps those that it has, up to SCN %d", now.Source.ResetlogsSCN, was.LastCommit))
			moved.note(l.discards.Outdate("", "the database has since lost commits"), outdated)
			if was.LastCommit >= now.Source.ResetlogsSCN || was.SCN != now.SCN {
				moved.Gaps = append(moved.Gaps, l.newGap(change.GapIncarnation, was.SCN, max(now.SCN, 1)))
			}
		}
		for _, m := range difference.Edited {
			moved.note(l.discards.Outdate(m.Label(), "a change to the table has since been accepted"), outdated)
		}
		return slices.Concat(difference.Records, opened.Records, acceptDDL(stored, moved)), nil
	})
}

// move stores the position that decide puts into Moved.To, with the records that it returns.
func (l *Loader) move(
	ctx context.Context, mode change.OpenMode, decide func(change.Stored, *Moved) ([]change.Record, error),
) (moved Moved, err error) {
	err = l.locked(func() error {
		stored, err := l.open(ctx, mode)
		if err != nil {
			return err
		}
		if moved.Discards, err = l.openDiscards(stored, mode); err != nil {
			return err
		}
		moved.From, moved.To.Discards = stored.Position, l.position.Discards
		if moved.Gaps, err = change.ReadGaps(stored.Records); err != nil && (change.KindOf(err) != change.Damaged || mode != change.Replace) {
			return err
		}
		moved.Behind = l.behind(moved.From, mode)
		records, err := decide(stored, &moved)
		if err != nil {
			return err
		}
		if len(moved.Gaps) > 0 || stored.Records[change.GapsRecord] != nil {
			records = append(records, moved.Gaps.Record())
		}
		moved.Gaps = l.doubtful(moved.Gaps)
		if err := l.commitStep(ctx, moved.To, records); err != nil {
			return err
		}
		moved.To = l.position
		return errors.Join(l.noteHome(), l.afterMove(ctx, &moved, mode))
	})
	return moved, err
}

// forget keeps what the loader knows of renamed columns, so that they stay hidden.
func forget(stored change.Stored) []change.Record {
	var records []change.Record
	for _, key := range slices.Sorted(maps.Keys(stored.Records)) {
		if key != change.GapsRecord && !strings.HasPrefix(key, change.LoadRecord) &&
			!strings.HasPrefix(key, change.MapsLoadRecord) && !strings.HasPrefix(key, mapping.PastPrefix) {
			records = append(records, change.Record{Key: key})
		}
	}
	return records
}
