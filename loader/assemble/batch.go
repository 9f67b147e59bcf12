package assemble

import (
	"io"

	"github.com/redoload/redoload/loader/change"
)

// What one Scan keeps unpacked at a time: little enough to stay in the processor's cache.
const (
	scanRows   = 128
	scanValues = 1024
)

// Batch is the committed transactions of one checkpoint. It implements change.Rows.
type Batch struct {
	from    *Assembler
	tables  []knownTable
	commits []committed

	// Small transactions are copied to the tail, so that they lie together.
	// Large ones hand over their chunks.
	chunks []chunk
	tail   []byte
	// buffers are the memory behind the chunks and the tail.
	buffers [][]byte
	files   []io.Closer
	memory  int64
	size    int64
	cuts    []cut
}

type committed struct {
	change.Commit
	rows    int
	handles []*io.SectionReader
	omitted []int
}

// Transactions counts the batch's transactions.
func (b *Batch) Transactions() int { return len(b.commits) }

func (b *Batch) add(t *Transaction, commit change.Commit) {
	if b.commits == nil {
		if pooled, ok := b.from.commits.Get().(*[]committed); ok {
			b.commits = *pooled
		} else {
			b.commits = make([]committed, 0, b.from.lastCommits)
		}
	}
	b.commits = append(b.commits, committed{Commit: commit, rows: t.rows, handles: t.handles, omitted: t.omitted})
	b.files = append(b.files, t.files...)
	if len(t.chunks) > 0 {
		b.seal()
		for _, c := range t.chunks {
			b.chunks = append(b.chunks, c)
			b.size += int64(len(c.data)) + int64(c.size)
			if c.file == nil {
				b.own(c.data)
			}
		}
	}
	if len(b.tail)+len(t.tail) > cap(b.tail) {
		b.seal()
		b.tail = b.from.buffer(len(t.tail))
		b.own(b.tail)
	}
	b.tail = append(b.tail, t.tail...)
	b.size += int64(len(t.tail))
	b.cutIfDue()
}

func (b *Batch) own(buffer []byte) {
	b.buffers = append(b.buffers, buffer)
	b.memory += int64(cap(buffer))
	b.from.heldBytes.Add(int64(cap(buffer)))
}

// seal makes a chunk of the tail. The rest of its buffer is the new tail.
func (b *Batch) seal() {
	if n := len(b.tail); n > 0 {
		b.chunks, b.tail = append(b.chunks, chunk{data: b.tail}), b.tail[n:]
	}
}

// Release frees the batch's memory and spill space. It cannot be scanned after that, and its rows' Commits are gone too.
func (b *Batch) Release() {
	for _, c := range b.chunks {
		if c.file != nil {
			c.file.release()
		}
	}
	for _, buffer := range b.buffers {
		b.from.recycle(buffer)
	}
	if b.commits != nil {
		clear(b.commits)
		b.from.commits.Put(new(b.commits[:0]))
	}
	closeAll(b.files)
	b.from.heldBytes.Add(-b.memory)
	*b = Batch{from: b.from}
}

// Release frees a checkpoint's rows, if they are a Batch. Any goroutine may call it.
func Release(rows change.Rows) {
	if batch, ok := rows.(*Batch); ok {
		batch.Release()
	}
}

// Scan implements change.Rows.
func (b *Batch) Scan(visit func([]change.Row) error) error {
	return span{b, b.chunks, b.commits}.Scan(visit)
}

// span is some of a batch's transactions, and the chunks that hold just those.
type span struct {
	batch   *Batch
	chunks  []chunk
	commits []committed
}

func (of span) Scan(visit func([]change.Row) error) error {
	pool := &of.batch.from.scanners
	s, _ := pool.Get().(*scanner)
	if s == nil {
		s = &scanner{rows: make([]change.Row, 0, scanRows), values: make([]change.Value, 0, scanValues)}
	}
	defer pool.Put(s)
	*s = scanner{tables: of.batch.tables, commits: of.commits, visit: visit, rows: s.rows[:0], values: s.values[:0]}
	var spilled []byte
	for i := range of.chunks {
		data := of.chunks[i].data
		if of.chunks[i].file != nil {
			var err error
			if spilled, err = of.chunks[i].read(spilled); err != nil {
				return err
			}
			data = spilled
		}
		if err := s.chunk(data); err != nil {
			return err
		}
	}
	return nil
}

type scanner struct {
	tables  []knownTable
	commits []committed
	// seen counts the rows of commits[0] so far, and skipped those of them that are omitted.
	seen, skipped int
	visit         func([]change.Row) error
	rows          []change.Row
	values        change.Images
}

func (s *scanner) chunk(data []byte) error {
	for at := 0; at < len(data); {
		s.rows = s.rows[:len(s.rows)+1]
		row, commit := &s.rows[len(s.rows)-1], &s.commits[0]
		*row = change.Row{Commit: &commit.Commit}
		columns := unpackHeader(data[at:], row, s.tables)
		at += headerSize + noteSize(noteOf(data[at:]))
		if row.Op.HasBefore() {
			row.Before = s.values.Room(columns)
			at = unpackImage(data, at, row.Before, nil, commit.handles)
		}
		if row.Op.HasAfter() {
			row.After = s.values.Room(columns)
			at = unpackImage(data, at, row.After, row.Before, commit.handles)
		}
		at += trailerSize
		if s.skipped < len(commit.omitted) && commit.omitted[s.skipped] == s.seen {
			s.rows, s.skipped = s.rows[:len(s.rows)-1], s.skipped+1
		}
		s.seen++
		if row.Last = s.seen == commit.rows; row.Last {
			s.commits, s.seen, s.skipped = s.commits[1:], 0, 0
		}
		if len(s.rows) == 0 {
			s.values = s.values[:0]
		} else if at == len(data) || len(s.rows) == scanRows || len(s.values) >= scanValues {
			if err := s.visit(s.rows); err != nil {
				return err
			}
			s.rows, s.values = s.rows[:0], s.values[:0]
		}
	}
	return nil
}
