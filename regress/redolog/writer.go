package redolog

import (
	"errors"
	"fmt"
	"iter"
	"os"

	"github.com/redoload/redoload/regress/model"
)

// Writer writes the archived logs of one redo thread. After a failure every
// method returns that failure, and the last log is left unfinished.
type Writer struct {
	stream stream
	*layout
	// undo is built apart from the other vectors, because a 5.2 comes first and tells its size.
	vector, undo vector
	open         map[transactionKey]*transaction
	// idle are ended transactions, whose sessions and memory are used again.
	idle     []*transaction
	sessions uint32
	lobs     lobs

	dictionary dictionaryState
}

type transactionKey struct {
	container uint16
	xid       model.XID
}

// NewWriter returns a writer of logs named archTHREAD_SEQUENCE_RESETLOGS.dbf in
// dir, which it creates. The first event starts the first log.
func NewWriter(dir string, options Options) (*Writer, error) {
	options, err := options.complete()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	l := newLayout(options)
	return &Writer{layout: l, stream: stream{layout: l, dir: dir}, vector: vector{layout: l}, undo: vector{layout: l},
		open: map[transactionKey]*transaction{}}, nil
}

// WriteAll writes a stream of events into dir. It reads them on another goroutine.
func WriteAll(dir string, options Options, events iter.Seq[model.Event]) ([]Log, error) {
	w, err := NewWriter(dir, options)
	if err != nil {
		return nil, err
	}
	// Making the events takes as long as writing them, so each gets a core.
	const batchSize = 256
	batches, failed := make(chan []model.Event, 4), make(chan struct{})
	go func() {
		defer close(batches)
		batch := make([]model.Event, 0, batchSize)
		for e := range events {
			if batch = append(batch, e); len(batch) < batchSize {
				continue
			}
			select {
			case batches <- batch:
				batch = make([]model.Event, 0, batchSize)
			case <-failed:
				return
			}
		}
		batches <- batch
	}()
	for batch := range batches {
		if err == nil {
			if err = w.WriteAs(Ordinary, batch...); err != nil {
				close(failed)
			}
		}
	}
	return w.Close()
}

// SetContainer makes later events belong to another container, which has XIDs of its own.
func (w *Writer) SetContainer(id uint16) { w.Container = id }

// SetLogging sets the supplemental logging of later changes.
func (w *Writer) SetLogging(level Logging) { w.Logging = level }

// Switch ends the log before the next event that has a higher SCN. Transactions
// stay open. Each further call adds a log without changes, which takes up one SCN.
func (w *Writer) Switch() { w.stream.switches++ }

// Close finishes the last log and returns all of them. Transactions may be left open.
func (w *Writer) Close() ([]Log, error) {
	w.stream.close()
	err := w.stream.err
	w.stream.fail(errors.New("the writer is closed"))
	return w.stream.logs, err
}

// Write logs an event in the ordinary form.
func (w *Writer) Write(e model.Event) error { return w.WriteAs(Ordinary, e) }

// WriteAs logs the row changes of one statement in the given form. Events that
// are not row changes are logged as usual.
func (w *Writer) WriteAs(form Form, events ...model.Event) error {
	for len(events) > 0 && w.stream.err == nil {
		batch := events[:form.batch(events)]
		events = events[len(batch):]
		last := &batch[len(batch)-1]
		if w.stream.advance(last.SCN, last.Time); w.stream.err == nil {
			w.stream.fail(w.log(form, batch))
		}
		if err := w.stream.err; err != nil {
			w.stream.err = fmt.Errorf("log the %s at SCN %d: %w", last.Op, last.SCN, err)
		}
	}
	return w.stream.err
}

func (w *Writer) log(form Form, batch []model.Event) error {
	e := &batch[0]
	key := transactionKey{w.Container, e.XID}
	tx := w.open[key]
	w.finishLOBs(tx)
	switch {
	case w.Version < V12 && w.Container != 0:
		return errors.New("version 11.2 has no containers")
	case w.NoRollbacks && (e.Op == model.Rollback || e.Op == model.RollbackTo):
		return errors.New("the options say that there are no rollbacks")
	case e.Op == model.Begin && tx != nil:
		return fmt.Errorf("transaction %s is already open", e.XID)
	case e.Op == model.Begin:
		w.open[key] = w.newTransaction(e)
		return nil
	case tx == nil:
		return fmt.Errorf("transaction %s has not begun", e.XID)
	}
	switch e.Op {
	case model.Truncate, model.Alter, model.Create, model.Drop:
		return w.ddl(tx, e)
	case model.RollbackTo:
		return w.rollBack(tx, len(e.Undone))
	case model.Commit, model.Rollback:
		delete(w.open, key)
		return w.end(tx, e)
	}
	if err := w.makePartitions(batch); err != nil {
		return err
	}
	if !tx.begun && w.chance(w.Extras) {
		w.openWithoutRow(tx, e.Table)
	}
	err := w.change(tx, form, batch)
	if err == nil && w.chance(w.Extras) {
		w.extra(tx, e)
	}
	if w.NoRollbacks && !tx.inMemory {
		tx.pieces = tx.pieces[:0]
	}
	return err
}

// put adds the vector that has been built to the record.
func (w *Writer) put(h header) {
	w.vector.appendTo(&w.stream.group.bodies, h, w.containerOf(h), w.stream.scn)
}

func (w *Writer) containerOf(h header) uint16 {
	if w.SharedUndo && h.object == undoObject {
		return 1
	}
	return w.Container
}

func (w *Writer) endRecord() { w.stream.endRecord(hasVectors, w.Container) }

// extra adds something that a reader must pass over.
func (w *Writer) extra(tx *transaction, e *model.Event) {
	switch w.dice.IntN(4) {
	case 0:
		if !tx.inMemory {
			w.piece(tx, indexPiece(e.Table))
		}
	case 1:
		w.vector.field(26).u8(0, 2).u8(1, 1).scn(4, w.stream.scn)
		w.put(dataBlock(4, 1, e.RowID))
		w.endRecord()
	case 2:
		if w.chance(0.2) {
			w.stream.flush() // the record then carries a group header
		}
		w.stream.emptyRecord()
	case 3:
		tx.at.record = recordsPerUndoBlock
	}
}
