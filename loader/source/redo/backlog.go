package redo

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/backlog"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// Backlog compares a position with the logs at hand. The view's Logs are good beside an error too.
func Backlog(input grammar.Input, progress change.Progress, now time.Time) (backlog.View, error) {
	files, err := find(input.Redo.Paths, func(file entry) (*logfile.Header, error) { return logfile.ReadHeader(file.path, input.Redo.Checksums) })
	if err != nil {
		return backlog.View{}, err
	}
	h, err := newHistory(files, progress.Source)
	if err != nil {
		return backlog.View{}, err
	}
	c, _ := decodeCursor(progress) // a position that was just set has none, and goes by its SCN
	look := survey{input: input, now: now, scn: progress.SCN, view: backlog.View{SCN: progress.SCN}}
	faults := slices.Clone(files.Unreadable)
	numbers := slices.Collect(maps.Keys(h.threads))
	for _, t := range c.Threads {
		if t.Reread.known() {
			numbers = append(numbers, t.Thread)
		}
	}
	slices.Sort(numbers)
	for _, number := range slices.Compact(numbers) {
		at := threadCursor{Thread: number}
		if i := slices.IndexFunc(c.Threads, func(t threadCursor) bool { return t.Thread == number }); i >= 0 {
			at = c.Threads[i]
		}
		look.addNeeded(h.threads[number], at, h.identity.Resetlogs)
		faults = append(faults, look.addUnread(h.threads[number], at.Next))
	}
	if len(h.threads) == 0 { // an empty folder may as well be one that is not mounted
		faults = append(faults, errors.New("no log is at hand"))
	}
	return look.view, errors.Join(faults...)
}

// survey adds up the threads' backlogs.
type survey struct {
	input grammar.Input
	now   time.Time
	scn   uint64
	view  backlog.View
}

// addNeeded names the log in which a run would begin to read. newest is the id of the newest incarnation.
func (s *survey) addNeeded(t thread, at threadCursor, newest uint32) {
	from := t.reread(at)
	if !from.known() {
		from = placeIn(t[t.entry(cursor{After: s.scn}, time.UTC)].Header, logfile.FirstBlock)
	}
	var logs []backlog.Log
	for _, log := range t {
		if log.Resetlogs == from.Resetlogs {
			if logs = append(logs, backlog.Log{Sequence: log.Sequence}); !log.Current {
				logs[len(logs)-1].Ended = log.NextTime.In(hostZone(s.input.Oracle))
			}
		}
	}
	removes := len(logs) > 0 && logs[0].Sequence > 1
	needed := backlog.Judge(at.Thread, from.Sequence, logs, removes, s.now)
	absent := from.Sequence
	if len(logs) > 0 {
		absent = max(absent, logs[len(logs)-1].Sequence+1)
	}
	if needed.Missing == 0 && at.Next.Resetlogs == from.Resetlogs && absent < at.Next.Sequence { // it has been read once
		needed.Miss(absent)
	}
	needed.LaterIncarnations = from.Resetlogs != newest
	s.view.Logs = append(s.view.Logs, needed)
}

// addUnread goes by places, as the cursor does, so that an online log with nothing new is no lag.
func (s *survey) addUnread(t thread, next place) error {
	dated := false
	for _, log := range t {
		block := uint32(logfile.FirstBlock)
		switch order := placeIn(log.Header, block).compareLog(next); {
		case order < 0, !next.known() && !log.Current && log.NextSCN <= s.scn+1:
			continue
		case order == 0:
			block = next.Block
		}
		if !log.Current {
			s.view.SCN = max(s.view.SCN, min(log.NextSCN, log.until)-1)
		}
		if dated && !log.Current {
			continue
		}
		first, err := s.scan(log.Header, block)
		if err == nil && first != 0 && !dated {
			dated, err = true, s.date(log.Header, first)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// scan returns the clock of the first group from a block on, or 0. In a log that is being written, it also looks for the newest SCN.
func (s *survey) scan(log *logfile.Header, block uint32) (first logfile.Clock, err error) {
	const mostBytes = 64 << 20
	if block >= log.EndBlock {
		return 0, nil
	}
	reader, err := logfile.Open(log, block, s.input.Redo.Checksums)
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	var batch logfile.Batch
	for end := block; err == nil && (first == 0 || log.Current && int64(end-block)*int64(log.BlockSize) < mostBytes); {
		if err = reader.Read(&batch); len(batch.Groups) == 0 {
			break
		}
		last := batch.Groups[len(batch.Groups)-1]
		if end = last.End; first == 0 {
			first = batch.Groups[0].Time
		}
		if log.Current {
			s.view.SCN = max(s.view.SCN, last.SCN)
		}
	}
	if first != 0 || errors.Is(err, io.EOF) || errors.Is(err, logfile.ErrUnwritten) {
		return first, nil
	}
	return 0, err
}

// date notes the oldest unread group of a thread. A wrong zone must not make that seem new.
func (s *survey) date(log *logfile.Header, clock logfile.Clock) error {
	written := clock.In(hostZone(s.input.Oracle))
	if written.Sub(s.now) > time.Minute {
		return fmt.Errorf("the clock in %s is ahead of this host's; name the database host's zone with oracle~timezone", log.Path)
	}
	if info, err := os.Stat(log.Path); err == nil && !log.Online && info.ModTime().Before(written) {
		written = info.ModTime()
	}
	s.view.Age = max(s.view.Age, backlog.Since(written, s.now))
	return nil
}
