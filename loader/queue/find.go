package queue

import (
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/queue/native"
)

// look finds out how much there is to read, and that the folder still holds the reader's queue.
func (f *Feed) look() (err error) {
	f.short = ""
	if f.head, err = readHead(f.dir); err != nil {
		return err
	}
	if f.head == nil {
		err = f.lookAtCopy()
	} else {
		err = f.lookAtHead()
	}
	if f.fresh = err == nil; f.only != 0 && f.last.Segment > f.only {
		f.last = place{Segment: f.only + 1}
	}
	return err
}

func (f *Feed) lookAtHead() error {
	h := f.head
	if f.queue != "" && h.Stream.Stream != f.queue {
		return native.Foreign(f.String())
	}
	for f.last = (place{h.Segment, h.Length}); exists(segmentPath(f.dir, f.last.Segment, finishedSuffix)); {
		f.last = place{Segment: f.last.Segment + 1}
	}
	if f.last.Segment == h.Segment && h.Stream.Unit+1 < f.want {
		return change.Stopf("%s ends with its checkpoint %d, and this loader has read %d: it has been set back", f, h.Stream.Unit, f.want-1).
			WithCure(`after a loss of power, run its writer first; otherwise put the newer files back, or let the writer catch up, ` +
				`and go on with "redoload position FILE --set-scn N" at the SCN that "redoload position FILE" shows`)
	}
	return nil
}

func (f *Feed) lookAtCopy() error {
	all, err := visible(f.dir, nil)
	if err != nil {
		return err
	}
	if len(all) == 0 {
		if f.queue != "" {
			return change.Stopf("%s, which this loader has been reading, is gone or empty", f).
				WithCure("put it back, or name the place that it has now; a copy must keep at least its newest segment")
		}
		f.last = place{}
		return nil
	}
	// Else a queue that was begun anew would look like one that has nothing more, until its numbers had caught up.
	newest := all[len(all)-1]
	if f.last = (place{Segment: newest.number + 1}); f.queue != "" && newest.number < f.number {
		if h, err := headerOf(f.dir, newest); err == nil && h.Queue != f.queue {
			return native.Foreign(f.String())
		}
	}
	return nil
}

// enter opens the segment that the reader is at, or the next that it needs.
func (f *Feed) enter() error {
	for {
		if f.number > f.last.Segment || f.number == f.last.Segment && f.in.offset >= f.last.Offset {
			return io.EOF
		}
		file, err := openSegment(f.dir, f.number, f.number == f.last.Segment)
		if err == nil {
			f.in.file = file
			return f.checkHeader()
		} else if !errors.Is(err, fs.ErrNotExist) || f.only != 0 {
			return unreadable(f.dir, err)
		}
		if err := f.skip(); err != nil {
			return err
		}
	}
}

func (f *Feed) checkHeader() error {
	path := f.in.file.Name()
	h, end, err := readHeader(f.in.file, f.number)
	switch {
	case errors.Is(err, io.EOF):
		return f.cutShort(path)
	case err != nil:
		return err
	case f.queue != "" && h.Queue != f.queue:
		return change.Stopf("%s is of another queue than the one that this loader has been reading, or of one that was created anew", path).
			WithCure("put the right segment in its place; or, " + native.AnewCure)
	case f.format == "" && h.Format != native.Format && h.Format != native.SQLFormat:
		return change.Stopf("%s has the format %s, which this program does not know", f, h.Format).WithCure("run the newer redoload that wrote it")
	case f.format != "" && h.Format != f.format:
		return change.Errorf(change.Misconfigured, "%s has the format %s, and this needs %s", f, h.Format, f.format).
			WithCure("name a queue of that format")
	}
	if f.queue, f.format, f.in.offset = h.Queue, h.Format, max(f.in.offset, end); f.number == f.last.Segment {
		f.in.limit = f.last.Offset
	}
	return nil
}

// skip goes on from a segment that is not there, provided that the reader has all that it held.
func (f *Feed) skip() error {
	h, err := readHead(f.dir) // the segments that the last one told of may all be gone
	if err != nil {
		return err
	}
	all, err := visible(f.dir, h)
	if err != nil {
		return err
	}
	later := slices.DeleteFunc(all, func(s segment) bool { return s.number <= f.number })
	if len(later) == 0 && (h == nil || h.Stream.Unit < max(f.want, 1)) {
		return io.EOF
	} else if len(later) == 0 {
		return f.missing(max(f.number, 1), h.Stream.SCN)
	}
	next := later[0]
	if f.want == 0 {
		next = f.first(later)
	} else if header, err := headerOf(f.dir, next); errors.Is(err, io.EOF) {
		return f.cutShort(next.path)
	} else if err == nil && header.Queue == f.queue && header.First > f.want {
		return f.missing(next.number-1, header.From)
	}
	f.number, f.in.offset = next.number, 0
	return nil
}

func (f *Feed) missing(number, through uint64) error {
	return change.Stopf("%s lacks %s, with commits up to SCN %d that this loader has not read", f, segmentPath("", number, finishedSuffix), through).
		WithCure("put back every segment from the position on, or wait for their copies; or %s. The writer keeps segments for the loaders in its queue~readers",
			native.LostCure)
}

// first returns the segment in which a new reader begins.
func (f *Feed) first(all []segment) segment {
	if f.Start.Kind == grammar.StartEarliest {
		return all[0]
	}
	for _, s := range slices.Backward(all) {
		h, err := headerOf(f.dir, s)
		if err == nil && s.number <= f.last.Segment && (f.Start.Kind == grammar.StartNow ||
			f.Start.Kind == grammar.StartSCN && h.From <= f.Start.SCN || f.Start.Kind == grammar.StartTime && h.Before.Before(f.Start.Time)) {
			return s
		}
	}
	return all[0]
}
