package redo

import (
	"errors"
	"io"
	"slices"
	"time"

	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// hitch is why a thread cannot be read on, although it has more redo. It may pass.
type hitch struct {
	err error
	// brief says that nothing is known to be on its way, so only a write in progress could explain it.
	brief bool
}

// moment is how long a block may look bad because it is being written.
const moment = 2 * time.Second

// copies reads one log from whichever of its copies has the next group: an archive, or
// a member of an online group. They have the same block numbers.
type copies struct {
	checksums bool
	readers   map[*logfile.Header]*logfile.Reader
	// good is the copy that gave the last groups.
	good *logfile.Header
}

func (c *copies) close() {
	for _, reader := range c.readers {
		_ = reader.Close() // it was only read
	}
	c.readers, c.good = nil, nil
}

func (c *copies) open(log *logfile.Header, block uint32) (*logfile.Reader, error) {
	if reader := c.readers[log]; reader != nil {
		reader.MoveTo(block)
		return reader, nil
	}
	reader, err := logfile.Open(log, block, c.checksums)
	if err == nil {
		if c.readers == nil {
			c.readers = map[*logfile.Header]*logfile.Reader{}
		}
		c.readers[log] = reader
	}
	return reader, err
}

// read fills the batch with groups from a block on, and returns the copy that had them. Without one
// or a hitch, a current log has no more for now. With thorough, it makes sure of that.
func (c *copies) read(log archive, block uint32, batch *logfile.Batch, thorough bool) (*logfile.Header, *hitch) {
	for open := range c.readers {
		if !slices.Contains(log.copies, open) {
			c.close()
		}
	}
	order := log.copies
	if i := slices.Index(order, c.good); i > 0 {
		order = slices.Concat(order[i:], order[:i])
	}
	var trouble *hitch
	atEnd, damaged := false, false
	for _, header := range order {
		reader, err := c.open(header, block)
		if err == nil {
			err = reader.Read(batch)
			// A member that fell behind does not know where the log has ended.
			batch.Groups = slices.DeleteFunc(batch.Groups, func(g logfile.Group) bool { return g.End > log.EndBlock })
			if len(batch.Groups) > 0 {
				c.good = header
				return header, nil
			}
		}
		switch {
		case reader == nil || errors.Is(err, logfile.ErrChanged):
		case header.Current && !log.Current:
			continue
		case header.Current && (errors.Is(err, io.EOF) || !thorough || !reader.GoesOn()):
			atEnd = true
			continue
		case header.Current:
			damaged = true
		case errors.Is(err, io.EOF):
			err = header.Damage(block, errors.New("it ends there, and another copy of it goes on"))
		}
		// An online log will have an archive, and a copy without its last block is under way.
		brief := reader != nil && !header.Online && !errors.Is(err, logfile.ErrUnwritten) && reader.Whole()
		if trouble == nil {
			trouble = &hitch{err, true}
		}
		if trouble.brief = trouble.brief && brief; errors.Is(err, logfile.ErrChanged) {
			trouble.err = err
		}
	}
	// One good member is enough.
	if atEnd && !damaged && (trouble == nil || !errors.Is(trouble.err, logfile.ErrChanged)) {
		return nil, nil
	}
	return nil, trouble
}

// end returns the place after all that the log holds now.
func (log archive) end(checksums bool) place {
	if !log.Current {
		return after(log.Header)
	}
	c := copies{checksums: checksums}
	defer c.close()
	end, sure := uint32(logfile.FirstBlock), false
	for _, header := range log.copies {
		if reader, err := c.open(header, logfile.FirstBlock); err == nil {
			// A log that has been used again since it was listed would seem empty.
			written, err := reader.Written()
			if now, _ := logfile.ReadOnlineHeader(header.Path, checksums); err == nil && now != nil && *now == *header {
				end, sure = max(end, written), true
			}
		}
	}
	if !sure {
		end = log.EndBlock // reading it shows what is the matter
	}
	return placeIn(log.Header, end)
}

// endSCN returns the SCN above all that the log holds now.
func (log archive) endSCN(checksums bool) (uint64, error) {
	if !log.Current {
		return log.NextSCN, nil
	}
	c := copies{checksums: checksums}
	defer c.close()
	var batch logfile.Batch
	for scn, block := log.FirstSCN, uint32(logfile.FirstBlock); ; {
		header, trouble := c.read(log, block, &batch, false)
		switch {
		case trouble != nil && errors.Is(trouble.err, logfile.ErrChanged):
			if switched := log.switchedAt(checksums); switched != 0 {
				return switched, nil
			}
			return 0, trouble.err
		case trouble != nil:
			return 0, trouble.err
		case header == nil:
			return scn, nil
		}
		last := &batch.Groups[len(batch.Groups)-1]
		scn, block = max(scn, highestIn(last)+1), last.End
	}
}

// switchedAt returns the SCN of a log switch that has come since a current log was listed, or 0 if its members show none.
func (log archive) switchedAt(checksums bool) (scn uint64) {
	for _, member := range log.copies {
		switch now, err := logfile.ReadOnlineHeader(member.Path, checksums); {
		case err != nil || now.DBID != log.DBID || now.Resetlogs != log.Resetlogs || now.Thread != log.Thread:
		case now.Sequence == log.Sequence:
			scn = max(scn, now.NextSCN)
		case now.Sequence > log.Sequence:
			scn = max(scn, now.FirstSCN)
		}
	}
	return scn
}

func highestIn(group *logfile.Group) uint64 {
	if n := len(group.Records); n > 0 {
		return group.Records[n-1].SCN
	}
	return group.SCN
}
