package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	rdkafka "github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader"
	"github.com/redoload/redoload/loader/broker"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/queue/native"
)

// gather is how long a run that follows waits for the next frame before it commits what it has.
const gather = 5 * time.Millisecond

// place is a feed's share of a position: the offset after a mark, in the topic of this id.
type place struct {
	ID     string `json:"id,omitempty"`
	Offset int64  `json:"offset"`
}

func placeOf(cursor native.Cursor) (at place, known bool, err error) {
	if len(cursor.Place) > 0 && (json.Unmarshal(cursor.Place, &at) != nil || at.Offset < 0) {
		return at, false, change.DamagedPosition("the target", errors.New("its place in the topic cannot be read"))
	}
	return at, len(cursor.Place) > 0, nil
}

// feed implements native.Feed. An offset only says where to look: the frames' own numbers prove that none is missing.
type feed struct {
	conn *conn
	plan *grammar.Plan
	// start is for a Seek without a cursor.
	start grammar.Start
	// linger, unless it is 0, is how long the first Next after an io.EOF waits. The topic then has no end to look up.
	linger time.Duration

	// stream is "" for a topic that has none, and want is the next unit, or 0 for any.
	stream string
	want   uint64
	// at follows the last message. placed says that it is known, and between that it follows a mark.
	at              place
	placed, between bool

	// reading says that the consumer is at that place, and has reached an offset. fresh says that end need not be looked up.
	reading, fresh bool
	reached, end   int64
	// heard is when the broker last gave a sign.
	heard time.Time

	// adrift says that frames are passed over until the wanted unit begins.
	adrift bool
	// doubt says what may be lost. It is the error at the topic's end, unless a frame has cleared it.
	doubt error
	// gap explains a later unit than the wanted one.
	gap string
	// strays counts the messages of no stream that have been passed over, and older says so of an earlier stream's.
	strays int
	older  bool
}

func (f *feed) String() string { return "topic " + f.conn.topic }

// retry gives each further try a new connection. The second follows at once, as a leader that has moved needs no wait.
func (f *feed) retry(ctx context.Context, step func() error) error {
	tried := false
	again := func() error {
		if tried {
			f.conn.close()
			f.reading = false
		}
		tried = true
		return step()
	}
	if f.reading {
		if err := again(); change.KindOf(err) != change.Passing {
			return err
		}
	}
	return loader.Retry(ctx, f.plan.InputFailure, again)
}

// Seek implements native.Feed.
func (f *feed) Seek(ctx context.Context, after native.Cursor) (err error) {
	*f = feed{conn: f.conn, plan: f.plan, start: f.start, stream: after.Stream, between: true}
	if f.stream != "" {
		if f.at, f.placed, err = placeOf(after); err != nil {
			return err
		}
		f.want = after.Unit + 1
		err = f.retry(ctx, func() error { return f.look(ctx) })
		f.fresh = false
		return err
	}
	return f.retry(ctx, func() error {
		e, err := f.conn.look(ctx)
		if err == nil && e.partitions > 0 {
			f.stream, f.at.Offset, err = f.conn.search(ctx, e, precedes(f.start))
			f.at.ID, f.placed, f.adrift = e.id, true, true
		}
		return err
	})
}

// look finds the topic's end, and sets the consumer to where the next frame can be.
func (f *feed) look(ctx context.Context) error {
	e, err := f.conn.look(ctx)
	for deadline := time.Now().Add(f.conn.patience / 10); err == nil && e.partitions == 0 && time.Now().Before(deadline); {
		time.Sleep(turn) // a broker that has just started may not know it yet
		e, err = f.conn.look(ctx)
	}
	if err != nil {
		return err
	} else if e.partitions == 0 {
		return change.Stopf("Kafka %s has no topic %s, which this loader has been reading", f.conn.settings.Brokers(), f.conn.topic).
			WithCure("correct kafka~connect or the topic's name; if it was deleted, let its writer fill it again, and " + native.AnewCure)
	}
	switch {
	case !f.placed: // the reader has not yet passed a mark
		stream, offset, err := f.conn.search(ctx, e, func(mark *native.Mark) bool { return mark.Unit <= f.want })
		if err != nil {
			return err
		} else if stream != f.stream {
			offset = e.start
		}
		f.drift(offset, removed, true)
	case f.at.ID != e.id && f.at.ID != "" && e.id != "":
		f.drift(e.start, "it is not the topic that this loader has been reading, or has been created anew", true)
	case f.at.Offset > e.written:
		f.drift(e.start, fmt.Sprintf("it has been set back or created anew, and ends at offset %d where this loader had reached %d", e.written, f.at.Offset), true)
	case f.at.Offset < e.start:
		// The offset after a mark is that of its commit, which holds nothing.
		f.drift(e.start, fmt.Sprintf("%s, from offset %d to %d", removed, f.at.Offset, e.start-1), !f.between || e.start > f.at.Offset+1)
	}
	if f.at.ID, f.end, f.fresh, f.heard = e.id, e.end, true, time.Now(); f.reading {
		return nil
	}
	f.reading, f.reached = true, f.at.Offset
	return f.conn.assign(f.at.Offset)
}

const removed = "retention or a deletion has removed messages"

// drift goes on at an offset that the feed has not read up to. With lossy, it takes a frame to prove that nothing is lost.
func (f *feed) drift(offset int64, why string, lossy bool) {
	f.at.Offset, f.placed, f.between, f.reading, f.adrift, f.gap = offset, true, false, false, true, why
	if lossy && f.want != 0 {
		f.doubt = f.lacking()
	}
}

func (f *feed) lacking() error {
	cure := native.LostCure
	if f.gap == "" {
		f.gap = "messages are missing"
	} else if strings.HasPrefix(f.gap, removed) {
		cure += "; and raise the topic's retention"
	} else {
		cure = "name the right topic; or, " + native.AnewCure
	}
	return change.Stopf("%s lacks the checkpoint %d, which this loader needs next: %s", f, f.want, f.gap).WithCure("%s", cure)
}

// Place implements native.Feed.
func (f *feed) Place() json.RawMessage {
	data, _ := json.Marshal(f.at) // a string and a number
	return data
}

// Next implements native.Feed.
func (f *feed) Next(ctx context.Context) (native.Frame, error) {
	for f.stream != "" {
		var m *rdkafka.Message
		err := f.retry(ctx, func() (err error) {
			m, err = f.fetch(ctx)
			return err
		})
		if err != nil {
			f.fresh = false
			return native.Frame{}, err
		}
		if frame, wanted, err := f.take(m); wanted || err != nil {
			return frame, err
		}
	}
	return native.Frame{}, io.EOF
}

// fetch returns the next message, or io.EOF.
func (f *feed) fetch(ctx context.Context) (m *rdkafka.Message, err error) {
	// A quiet topic looks like a broker that is gone, until it is asked.
	if !f.reading || !f.fresh && (f.linger == 0 || time.Since(f.heard) > f.conn.patience) {
		if err := f.look(ctx); err != nil {
			return nil, err
		}
	}
	wait := gather
	if !f.fresh {
		wait, f.fresh = f.linger, true
	}
	for m == nil {
		var reached int64
		switch {
		case f.reached < f.end:
			m, reached, err = f.conn.await(ctx)
		case f.doubt != nil && f.linger == 0:
			return nil, f.doubt
		case f.doubt != nil: // the frame that clears it may have come since the last look
			if err = f.look(ctx); err == nil && f.reached >= f.end {
				err = f.doubt
			}
			reached = f.reached
		case f.linger == 0:
			return nil, io.EOF
		default:
			m, reached, err = f.conn.poll(ctx, wait)
		}
		if errors.Is(err, errQuiet) {
			return nil, io.EOF
		} else if err != nil {
			return nil, err
		}
		f.reached, f.heard = reached, time.Now()
	}
	f.at.Offset = f.reached
	return m, nil
}

// take reports whether a message is the stream's next frame.
func (f *feed) take(m *rdkafka.Message) (frame native.Frame, wanted bool, err error) {
	offset := int64(m.TopicPartition.Offset)
	switch stream := broker.StreamOf(m.Key); {
	case stream == "":
		if f.strays++; f.doubt == nil {
			f.doubt = change.Stopf("%s ends with messages of another format than Native, from offset %d", f, offset).
				WithCure("stop what writes them; once the topic's own writer has added a checkpoint, they are passed over")
		}
		return frame, false, nil
	case stream != f.stream && f.adrift && f.want == 0:
		if !f.older && f.start.Kind == grammar.StartEarliest {
			slog.Warn(fmt.Sprintf("%s begins with the checkpoints of a writer that has lost its position or been replaced; this loader starts after those", f))
		}
		f.older = true
		return frame, false, nil
	case stream != f.stream && f.adrift:
		f.doubt = native.Foreign(f.String())
		return frame, false, nil
	case stream != f.stream:
		return frame, false, change.Stopf("%s goes on at offset %d with another stream: its writer has lost its position, or a second one writes to it", f, offset).
			WithCure("see that it has one writer; then, " + native.AnewCure)
	}
	if frame, err = native.ParseFrame(m.Value); isNewer(err) {
		return frame, false, err
	} else if err != nil {
		return frame, false, change.Stopf("%s is damaged at offset %d: %w", f, offset, err).WithCure(native.LostCure)
	}
	ends := frame.Kind == native.KindMark && !frame.More
	switch {
	case f.want != 0 && frame.Unit > f.want:
		return frame, false, f.lacking()
	case f.adrift && ends && frame.Unit+1 == f.want:
		f.doubt, f.between = nil, true
		return frame, false, nil
	case f.adrift && (frame.Index != 0 || frame.Unit < f.want):
		if f.between = false; f.doubt == nil && f.want != 0 {
			f.doubt = f.lacking()
		}
		return frame, false, nil
	}
	if f.strays > 0 {
		slog.Warn(fmt.Sprintf("%s has messages of another format than Native before offset %d; %d are passed over", f, offset, f.strays))
	}
	if f.adrift, f.doubt, f.gap, f.strays, f.between = false, nil, "", 0, ends; ends {
		f.want = frame.Unit + 1
	}
	return frame, true, nil
}

// isNewer reports whether a frame is whole, and of a version that this program does not know.
func isNewer(err error) bool { return err != nil && !errors.Is(err, native.ErrDamaged) }
