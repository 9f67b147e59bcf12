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
	"github.com/redoload/redoload/loader/discard"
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
	// Withdrawn are the transactions that are no longer skipped.
	Withdrawn []change.XID
}

// Mover moves a loader's position, once.
type Mover struct {
	*Loader
	// Tell, if set, hears of the move before it is stored.
	Tell func(Moved)
	// Dry stops there. Nothing is then written, locked or fenced.
	Dry bool
}

const outdated = "can no longer be retried, as that might undo newer changes"

func (m *Moved) note(discards int, fate string) {
	if discards > 0 {
		m.Discards = append(m.Discards, monitor.Count(discards, "discarded change")+" "+fate)
	}
}

// Reset makes the next run a first run, whatever the target holds.
func (m Mover) Reset(ctx context.Context) (Moved, error) {
	return m.move(ctx, change.Replace, func(stored change.Stored, moved *Moved) ([]change.Record, error) {
		m.withdrawSkips(moved, 0)
		kept, err := m.discards.Clear()
		if kept != "" {
			moved.Discards = append(moved.Discards, "the discarded changes are given up; a copy of them is "+kept)
		}
		m.gapsOfReset(moved)
		return forget(stored), err
	})
}

// SetSCN makes the next run deliver the commits after scn. With accept, that run
// also takes the maps as it finds them, and the SCN for one of the newest incarnation.
func (m Mover) SetSCN(ctx context.Context, scn uint64, accept bool) (Moved, error) {
	return m.move(ctx, change.Replace, func(_ change.Stored, moved *Moved) ([]change.Record, error) {
		moved.To.Progress, moved.To.Maps = change.Progress{Source: m.position.Source, SCN: scn, Loads: m.position.Loads}, m.position.Maps
		if accept {
			moved.To.Maps, moved.To.Source.Resetlogs, moved.To.Source.ResetlogsSCN = "", 0, 0
		}
		m.withdrawSkips(moved, scn)
		m.gapsOfSetSCN(moved, scn, accept)
		moved.note(m.discards.Rewind(scn), "taken out of the discard file, to be read again")
		if accept || scn > m.position.SCN || scn == m.position.SCN && len(m.position.Delivered) > 0 {
			moved.note(m.discards.Outdate("", "the position has since been moved past changes that may be newer"), outdated)
		}
		return nil, nil
	})
}

// Accept takes changed maps, a changed target and a new incarnation on the operator's word.
func (m Mover) Accept(ctx context.Context) (Moved, error) {
	if _, err := m.checkHome(); err != nil {
		return Moved{}, err
	}
	return m.move(ctx, change.Accept, func(stored change.Stored, moved *Moved) ([]change.Record, error) {
		if stored.Position == nil {
			return nil, change.Stopf("loader %s has no position in %s, so there is nothing to accept", m.Plan.Name, m.where()).
				WithCure(lostCure)
		}
		opened, err := m.Source.Open(ctx, stored, change.Accept)
		if err != nil {
			return nil, err
		}
		mapper, err := mapping.Open(m.Plan, opened, stored.Records, m.Target)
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
			moved.note(m.discards.Outdate("", "the database has since lost commits"), outdated)
			if was.LastCommit >= now.Source.ResetlogsSCN || was.SCN != now.SCN {
				moved.Gaps = append(moved.Gaps, m.newGap(change.GapIncarnation, was.SCN, max(now.SCN, 1)))
			}
		}
		for _, edited := range difference.Edited {
			moved.note(m.discards.Outdate(edited.Label(), "a change to the table has since been accepted"), outdated)
		}
		return slices.Concat(difference.Records, opened.Records, acceptDDL(stored, moved)), nil
	})
}

// move stores the position that decide puts into Moved.To, with the records that it returns.
func (m Mover) move(
	ctx context.Context, mode change.OpenMode, decide func(change.Stored, *Moved) ([]change.Record, error),
) (moved Moved, err error) {
	if m.Dry {
		stored, err := m.rehearse(ctx, mode, &moved)
		if err == nil {
			_, err = m.prepare(stored, mode, &moved, decide)
		}
		return moved, errors.Join(err, m.close())
	}
	err = m.locked(func() error {
		if err := m.refuseElsewhere(ctx); err != nil {
			return err
		}
		stored, err := m.open(ctx, mode)
		if err != nil {
			return err
		}
		if moved.Discards, err = m.openDiscards(stored, mode); err != nil {
			return err
		}
		moved.Behind = m.behind(stored.Position, mode)
		records, err := m.prepare(stored, mode, &moved, decide)
		if err != nil {
			return err
		}
		if err := m.commitStep(ctx, moved.To, records); err != nil {
			return err
		}
		moved.To = m.position
		return errors.Join(m.noteHome(), m.afterMove(ctx, mode))
	})
	return moved, err
}

// prepare works a move out, and tells of it.
func (m Mover) prepare(
	stored change.Stored, mode change.OpenMode, moved *Moved, decide func(change.Stored, *Moved) ([]change.Record, error),
) (records []change.Record, err error) {
	moved.From, moved.To.Discards = stored.Position, m.position.Discards
	if moved.Gaps, err = change.ReadGaps(stored.Records); err != nil && (change.KindOf(err) != change.Damaged || mode != change.Replace) {
		return nil, err
	}
	if records, err = decide(stored, moved); err != nil {
		return nil, err
	}
	if len(moved.Gaps) > 0 || stored.Records[change.GapsRecord] != nil {
		records = append(records, moved.Gaps.Record())
	}
	if was, now := laneCount(moved.From), max(m.Plan.Parallel.Lanes, 1); mode == change.Accept && was != now {
		moved.Accepted = append(moved.Accepted, fmt.Sprintf("%s in place of %d", monitor.Count(now, "lane"), was))
	}
	if moved.Gaps = m.doubtful(moved.Gaps); m.Tell != nil {
		m.Tell(*moved)
	}
	return records, nil
}

// rehearse reads what a move would open.
func (m Mover) rehearse(ctx context.Context, mode change.OpenMode, moved *Moved) (stored change.Stored, err error) {
	if stored, err = m.Target.Peek(ctx); change.KindOf(err) == change.Damaged && mode == change.Replace {
		stored = change.Stored{}
	} else if err != nil {
		return stored, err
	}
	if m.records = stored.Records; stored.Position != nil {
		m.position = *stored.Position
	}
	if mode == change.Replace && laneCount(stored.Position) > 1 {
		standings, _ := m.Standings(ctx) // lanes that do not fit each other are what such a move cures
		moved.Behind = slices.DeleteFunc(standings, func(s Standing) bool { return s.Behind == 0 })
	}
	m.discards, err = discard.Rehearse(m.Plan.Discards.Path)
	return stored, err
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
