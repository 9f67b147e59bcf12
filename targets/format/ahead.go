package format

import (
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/redoload/redoload/loader/change"
)

const (
	mostWorkers = 8
	// largestPart is encoded ahead, and aheadBytes bounds all that are, by the size of their values.
	largestPart = 1 << 20
	aheadBytes  = 2 << 20
	// A part's messages may take partRoom, and partGrowth times the size of its values.
	partRoom, partGrowth = 4 << 20, 8
)

// Ahead maps and encodes a checkpoint's parts on the other cores, while its caller delivers earlier ones.
// What a worker cannot finish, such as a part with a bad value, is done again in the caller's
// goroutine. So the messages and the errors are the same for any number of cores.
type Ahead struct {
	// EncoderOf returns the encoder that visit will use for a map, or nil if there is none. Workers call it.
	EncoderOf func(*change.Map) Encoder
	// Only, unless it is nil, is the encoder of all maps, and takes the place of EncoderOf.
	Only Encoder
	// Keyed makes the messages, if it is set; their keys are then encoded too.
	Keyed *Keyed
	// Largest, unless it is 0, is the size of key and value beyond which visit needs the row's values, to reject it.
	Largest int

	results sync.Pool
}

// result is a part's messages, encoded.
type result struct {
	part  change.Part
	done  chan bool
	bytes Buffer
	items []item
	// rows counts the part's mapped rows.
	rows uint64
}

type item struct {
	row        change.Row
	seq        uint64
	op         change.Op
	last       bool
	key, value int // where they end
}

// Scan visits the messages in order. One that is encoded already has a Row without
// images, unless it is half of a key change or a row of a load.
func (a *Ahead) Scan(rows change.Rows, visit func(*Message) error) error {
	workers := min(runtime.GOMAXPROCS(0), mostWorkers)
	var parts []change.Part
	if workers > 1 {
		parts = change.PartsOf(rows)
	}
	if len(parts) < 2 {
		return scanWith(a.Keyed, rows, visit)
	}
	// pending has a result, or nil, for each of the next parts.
	var pending []*result
	var running sync.WaitGroup
	jobs := make(chan *result, 2*workers+1)
	defer running.Wait()
	defer close(jobs)
	for worker := range workers {
		running.Go(func() { a.work(worker, jobs) })
	}
	base, size, failed := uint64(0), 0, false
	for i, part := range parts {
		for len(pending) == 0 || len(pending) < min(cap(jobs), len(parts)-i) && size < aheadBytes {
			var r *result
			if next := parts[i+len(pending)]; !failed && next.Bytes > 0 && next.Bytes <= largestPart {
				r, size = a.newResult(next), size+next.Bytes
				jobs <- r
			}
			pending = append(pending, r)
		}
		r := pending[0]
		var err error
		if pending = pending[1:]; r != nil && <-r.done {
			err, base = r.replay(base, visit), base+r.rows
		} else {
			// Where one part's messages outgrow their room, the next ones' are likely to.
			failed = failed || r != nil
			err = scanWith(a.Keyed, numbered{part, base, &base}, visit)
		}
		if err != nil {
			return err
		} else if r != nil {
			size, r.part = size-part.Bytes, change.Part{}
			clear(r.items) // each would keep its checkpoint's commits in memory
			a.results.Put(r)
		}
	}
	return nil
}

func scanWith(keyed *Keyed, rows change.Rows, visit func(*Message) error) error {
	if keyed != nil {
		return keyed.Scan(rows, visit)
	}
	return Scan(rows, visit)
}

func (a *Ahead) newResult(part change.Part) *result {
	r, _ := a.results.Get().(*result)
	if r == nil {
		// Growing to the usual size in small steps would leave several times that as garbage.
		r = &result{done: make(chan bool, 1), bytes: Buffer{Bytes: make([]byte, 0, 192<<10)}}
	}
	r.part, r.rows, r.items, r.bytes.Bytes = part, 0, r.items[:0], r.bytes.Bytes[:0]
	return r
}

func (a *Ahead) work(worker int, jobs <-chan *result) {
	var keyed *Keyed
	if a.Keyed != nil {
		keyed = NewKeyed(a.Keyed.arrivals.dir)
		defer func() { _ = keyed.Close() }() // nothing is read from its file again
	}
	own := workerEncoders{ahead: a, worker: worker, byMap: map[*change.Map]Encoder{}}
	for r := range jobs {
		err := scanWith(keyed, numbered{announced{r.part, &own}, 0, &r.rows}, func(m *Message) error {
			if own.last == nil || m.Row.Map != own.of && a.Only == nil {
				if err := own.use(m.Row.Map); err != nil {
					return err
				}
			}
			return a.add(r, own.last, m)
		})
		r.done <- err == nil
	}
}

func (a *Ahead) add(r *result, encoder Encoder, m *Message) (err error) {
	out, start := &r.bytes, len(r.bytes.Bytes)
	if a.Keyed != nil {
		// An encoder may take all of its buffer for the key.
		key, err := encoder.Key(out.Bytes[start:], m)
		if err != nil {
			return err
		}
		out.Bytes = append(out.Bytes, key...)
	}
	key := len(out.Bytes)
	if err := encoder.Encode(out, m); err != nil {
		return err
	}
	if a.Largest > 0 && len(out.Bytes)-start > a.Largest || len(out.Bytes) > partRoom+partGrowth*r.part.Bytes {
		return errors.New("the messages are too large to be encoded ahead")
	}
	r.items = slices.Grow(r.items, 1)[:len(r.items)+1]
	it := &r.items[len(r.items)-1]
	it.row, it.seq, it.op, it.last, it.key, it.value = *m.Row, m.Seq, m.Op, m.Last, key, len(out.Bytes)
	if row := &it.row; m.Op != row.Op || row.Op == change.Read {
		*row = row.Clone()
	} else {
		row.Before, row.After = nil, nil
	}
	return nil
}

// replay visits the messages of a part that follows base mapped rows.
func (r *result) replay(base uint64, visit func(*Message) error) error {
	var m Message
	var ready encoded
	at, bytes := 0, r.bytes.Bytes
	for i := range r.items {
		it := &r.items[i]
		it.row.Ordinal += base
		ready.op, ready.key, ready.value, at = it.op, bytes[at:it.key], bytes[it.key:it.value], it.value
		m.Row, m.Op, m.Seq, m.Last, m.encoded = &it.row, it.op, it.seq, it.last, &ready
		if err := visit(&m); err != nil {
			return err
		}
	}
	return nil
}

// numbered gives a part's rows the ordinals that follow base, and tells the last of them.
type numbered struct {
	rows change.Rows
	base uint64
	last *uint64
}

func (n numbered) Scan(visit func([]change.Row) error) error {
	return n.rows.Scan(func(batch []change.Row) error {
		for i := range batch {
			batch[i].Ordinal += n.base
			*n.last = batch[i].Ordinal
		}
		return visit(batch)
	})
}
