package queue

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"path/filepath"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/queue/native"
)

const (
	readAhead = 1 << 20
	// headPoll is how often a reader that waits looks at the head, and copyPoll at a folder that has none.
	headPoll = 5 * time.Millisecond
	copyPoll = 100 * time.Millisecond
)

// Feed reads the committed frames of a queue, or of a copy of its finished segments. It
// implements native.Feed, changes nothing, and neither takes a lock nor waits for one.
type Feed struct {
	// Start lets a Seek without a cursor pass over the segments before that point.
	Start grammar.Start

	dir, format string
	// only, unless it is 0, is the one segment to read.
	only uint64

	// queue is the id, and want the number of the next unit. Both are zero until the first segment is opened.
	queue string
	want  uint64
	// number is the segment that in is at. Its file is nil until that is opened.
	number uint64
	in     frames

	// What there is to read: the segments before last, and so many bytes of that. fresh says that it need not be looked up.
	head  *head
	last  place
	fresh bool
	// short is the finished segment that the last io.EOF was in the middle of.
	short string
}

// NewFeed returns the feed of a folder, or of one segment. It refuses any format but this one; with "", any that is unknown.
func NewFeed(path, format string) *Feed {
	f := &Feed{dir: path, format: format, in: frames{readAhead: readAhead}}
	if s, ok := segmentAt(path); ok {
		f.dir, f.only = filepath.Dir(path), s.number
	}
	return f
}

func (f *Feed) String() string { return "the queue " + f.dir }

// Format returns that of the segments that have been read, or "" before the first.
func (f *Feed) Format() string { return f.format }

// Seek implements native.Feed.
func (f *Feed) Seek(_ context.Context, after native.Cursor) error {
	var at place
	if len(after.Place) > 0 {
		if err := json.Unmarshal(after.Place, &at); err != nil || at.Offset < 0 {
			return change.DamagedPosition("the target", errors.New("its place in the queue cannot be read"))
		}
	}
	f.Close()
	f.queue, f.want, f.number, f.in.offset, f.last = after.Stream, 0, max(at.Segment, f.only), at.Offset, place{}
	if f.queue != "" {
		f.want = after.Unit + 1
	}
	err := f.look()
	f.fresh = false
	return err
}

// Place implements native.Feed.
func (f *Feed) Place() json.RawMessage {
	data, _ := json.Marshal(place{f.number, f.in.offset}) // two numbers
	return data
}

// Next implements native.Feed.
func (f *Feed) Next(context.Context) (native.Frame, error) {
	frame, err := f.next()
	if errors.Is(err, io.EOF) {
		f.fresh = false
		f.Close() // a copy may be replaced by a longer one
	}
	return frame, err
}

func (f *Feed) next() (native.Frame, error) {
	if !f.fresh {
		if err := f.look(); err != nil {
			return native.Frame{}, err
		}
	}
	for {
		if f.in.file == nil {
			if err := f.enter(); err != nil {
				return native.Frame{}, err
			}
		}
		frame, err := f.in.next()
		switch {
		case errors.Is(err, io.EOF) && f.in.offset != f.in.limit:
			return frame, f.cutShort(f.in.file.Name())
		case err != nil:
			return frame, err
		case frame.Kind != kindEnd:
			if frame.Kind == native.KindMark && !frame.More {
				f.want = frame.Unit + 1
			}
			return frame, nil
		}
		f.Close()
		f.number, f.in.offset = f.number+1, 0
	}
}

// cutShort is for a segment that ends before it should. In a copy, the rest may be on its way.
func (f *Feed) cutShort(path string) error {
	if f.short = path; f.head == nil {
		return io.EOF
	}
	return change.Stopf("%s is cut short", path).
		WithCure("put a whole copy in its place; or %s. To read a queue while it is being copied, copy only its *.seg files", native.LostCure)
}

// Short names the segment of a copy that the last io.EOF was in the middle of, or returns "". It also reports whether later ones are there.
func (f *Feed) Short() (path string, followed bool) { return f.short, f.number+1 < f.last.Segment }

// Wait returns when there may be more to read, or after this long.
func (f *Feed) Wait(ctx context.Context, longest time.Duration) {
	poll := headPoll
	if f.head == nil {
		poll, longest = copyPoll, min(longest, copyPoll)
	}
	for deadline := time.Now().Add(longest); ; {
		if !time.Now().Before(deadline) || f.head != nil && f.headHasMoved() {
			return
		}
		if change.Pause(ctx, min(poll, longest)) != nil {
			return
		}
	}
}

func (f *Feed) headHasMoved() bool {
	h, _ := readHead(f.dir) // Next meets the fault again
	return h == nil || h.Stream.Unit != f.head.Stream.Unit || h.Stream.Stream != f.head.Stream.Stream
}

// Close may be followed by any other call.
func (f *Feed) Close() {
	if f.in.file != nil {
		_ = f.in.file.Close() // it was only read
	}
	f.in.file, f.in.ahead, f.in.limit = nil, nil, math.MaxInt64
}
