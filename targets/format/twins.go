package format

import (
	"errors"

	"github.com/redoload/redoload/loader/change"
)

// encoded is what a worker has made of a message with this op.
type encoded struct {
	op         change.Op
	key, value []byte
}

// twinned is the Encoder that targets get. It passes on what a worker has encoded, and keeps each worker's own encoder.
type twinned struct {
	own   Encoder
	spec  Spec
	twins [mostWorkers]Encoder
}

func (t *twinned) Key(dst []byte, m *Message) ([]byte, error) {
	if e := m.encoded; e != nil && e.op == m.Op {
		return append(dst, e.key...), nil
	}
	return t.own.Key(dst, m)
}

func (t *twinned) Encode(out *Buffer, m *Message) error {
	if e := m.encoded; e != nil && e.op == m.Op {
		out.Bytes = append(out.Bytes, e.value...)
		return nil
	}
	return t.own.Encode(out, m)
}

// twinOf returns a worker's encoder of the same Spec. Only that worker may call it.
func twinOf(encoder Encoder, worker int) (Encoder, error) {
	t, ok := encoder.(*twinned)
	if !ok {
		return nil, errors.New("the map has no encoder that a worker can copy")
	}
	if t.twins[worker] == nil {
		s, err := plainSyntax(t.spec)
		if err != nil {
			return nil, err
		}
		t.twins[worker] = s.encoder
	}
	return t.twins[worker], nil
}

// workerEncoders finds one worker's encoders during one Scan.
type workerEncoders struct {
	ahead  *Ahead
	worker int
	byMap  map[*change.Map]Encoder
	// last is that of the map, or nil.
	of   *change.Map
	last Encoder
}

func (w *workerEncoders) use(m *change.Map) (err error) {
	if w.of, w.last = m, w.byMap[m]; w.last != nil {
		return nil
	}
	original := w.ahead.Only
	if original == nil {
		original = w.ahead.EncoderOf(m)
	}
	w.last, err = twinOf(original, w.worker)
	w.byMap[m] = w.last
	return err
}

// expecter is an Encoder that gains by seeing a batch before its messages.
type expecter interface{ expect([]change.Row) }

// announced shows each batch to the worker's latest encoder first.
type announced struct {
	rows change.Rows
	to   *workerEncoders
}

func (a announced) Scan(visit func([]change.Row) error) error {
	return a.rows.Scan(func(batch []change.Row) error {
		if e, ok := a.to.last.(expecter); ok {
			e.expect(batch)
		}
		return visit(batch)
	})
}
