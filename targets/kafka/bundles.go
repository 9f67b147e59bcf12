package kafka

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	rdkafka "github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/state"
	"github.com/redoload/redoload/targets/format"
)

const (
	// bundleMemory is what the open messages of all topics may take together.
	bundleMemory = 32 << 20

	partsCure = "send such a transaction in several messages, with kafka~large_transaction~split; or " + sizeCure
)

// bundle is a topic's message for the current transaction, under the unit transaction.
type bundle struct {
	active bool
	key    []byte
	// The message is the spilled extents, of size bytes together, and then out.
	spilled []extent
	size    int
	out     format.Buffer
	// limit is the size that it must keep within.
	limit int
	// first is the number of its first change, and routes are those that its changes came by.
	first  int
	routes []*route
}

type extent struct {
	at   int64
	size int
}

func (b *bundle) ready(bundler *format.Bundler) {
	if b.key == nil {
		b.key, b.out.Drain = bundler.Key(nil), b.fits
	}
}

func (b *bundle) fits(out *format.Buffer) error {
	if len(b.key)+b.size+len(out.Bytes)+format.BundleEnd+framing > b.limit {
		return tooLarge{}
	}
	return nil
}

func (b *bundle) empty() {
	for _, r := range b.routes {
		r.bundled = false
	}
	b.spilled, b.size, b.out.Bytes, b.routes = b.spilled[:0], 0, b.out.Bytes[:0], b.routes[:0]
}

// bundles is the topics that the current transaction has reached, and the file in
// which their messages wait when they outgrow memory.
type bundles struct {
	topics []*topic
	// held is the capacity of all topics' buffers, which is kept near memory.
	held, memory int
	dir          string
	file         *os.File
	end          int64
}

func (b *bundles) clear() {
	for _, t := range b.topics {
		t.bundler.Reset()
		t.open.empty()
		t.open.active = false
	}
	if b.topics = b.topics[:0]; b.file != nil {
		_ = b.file.Close() // nothing in it is needed any more
		b.file, b.end = nil, 0
	}
}

// spill frees the buffers of all topics.
func (b *bundles) spill(topics map[string]*topic) (err error) {
	for _, t := range topics {
		if open, size := &t.open, len(t.open.out.Bytes); size > 0 {
			if b.file == nil {
				if b.file, err = state.SpillFile(b.dir); err != nil {
					return err
				}
			}
			if _, err := b.file.WriteAt(open.out.Bytes, b.end); err != nil {
				return state.SpillError(b.dir, err)
			}
			open.spilled, open.size, b.end = append(open.spilled, extent{b.end, size}), open.size+size, b.end+int64(size)
		}
		t.open.out.Bytes = nil
	}
	b.held = 0
	return nil
}

// gather appends all of an open message.
func (b *bundles) gather(dst []byte, open *bundle) ([]byte, error) {
	for _, e := range open.spilled {
		dst = slices.Grow(dst, e.size)[:len(dst)+e.size]
		if _, err := b.file.ReadAt(dst[len(dst)-e.size:], e.at); err != nil {
			return nil, fmt.Errorf("read a spilled message: %w", err)
		}
	}
	return append(dst, open.out.Bytes...), nil
}

// bundle adds a change to its topic's message. If that is full, it goes as a part, where that is allowed.
func (s *sender) bundle(ctx context.Context, out outlet, m *format.Message) error {
	r, t, open := s.route, s.route.topic, &s.route.topic.open
	if !open.active {
		open.ready(t.bundler)
		open.active, s.bundles.topics = true, append(s.bundles.topics, t)
		if s.ledger.resumes(t.maps, m.Row.Commit) {
			t.bundler.Continue()
		}
	}
	if s.ledger.leaveOut(r.place, m) {
		return nil
	}
	first, parts, length := !t.bundler.Open(), s.config.Split || m.Op == change.Read, len(open.out.Bytes)
	err := s.extend(t, m, parts)
	if errors.Is(err, tooLarge{}) && !first {
		if !parts {
			return change.Stopf("transaction %s (commit SCN %d) makes a message larger than the %d bytes that can be sent to topic %s",
				m.Row.Commit.XID, m.Row.Commit.SCN, t.limit, t.name).WithCure(partsCure)
		}
		open.out.Bytes = open.out.Bytes[:length]
		if err = s.sendBundle(ctx, out, t, m.Row.Commit, false); err == nil {
			err = s.extend(t, m, parts)
		}
	}
	if err != nil {
		return err
	}
	if r.added = m.Row.Address; !r.bundled {
		r.bundled, open.routes = true, append(open.routes, r)
	}
	if s.bundles.held > s.bundles.memory {
		return s.bundles.spill(s.topics)
	}
	return nil
}

func (s *sender) extend(t *topic, m *format.Message, parts bool) error {
	open := &t.open
	if open.limit = t.limit; !t.bundler.Open() {
		open.first = s.count
	} else if parts {
		open.limit = t.sure
	}
	before := cap(open.out.Bytes)
	err := t.bundler.Add(&open.out, m)
	if s.bundles.held += cap(open.out.Bytes) - before; err != nil {
		return err
	}
	return open.fits(&open.out)
}

func (s *sender) sendBundle(ctx context.Context, out outlet, t *topic, commit *change.Commit, last bool) (err error) {
	open := &t.open
	if s.value.Bytes, err = s.bundles.gather(s.value.Bytes[:0], open); err != nil {
		return err
	}
	t.bundler.End(&s.value, last)
	for _, r := range open.routes {
		s.ledger.note(r.place, commit, r.added)
	}
	open.empty()
	s.message = rdkafka.Message{Key: open.key, Value: s.value.Bytes}
	s.message.TopicPartition.Partition = partitionOf(open.key, t.partitions)
	return t.put(ctx, out.client, &s.message, open.first, out.report)
}

// endBundles sends what is left of a transaction.
func (s *sender) endBundles(ctx context.Context, out outlet, commit *change.Commit) error {
	for _, t := range s.bundles.topics {
		if !t.bundler.Open() {
			continue
		}
		if err := out.pause(ctx, false); err != nil {
			return err
		}
		if err := s.sendBundle(ctx, out, t, commit, true); err != nil {
			return err
		}
	}
	s.bundles.clear()
	return nil
}
