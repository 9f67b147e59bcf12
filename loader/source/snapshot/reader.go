package snapshot

import (
	"context"
	"slices"
	"sync"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/session"
)

const (
	// sessions is how many chunks are read at once. Together they make a checkpoint.
	sessions = 4
	// A chunk has at most mostBlocks, which are taken to have blockSize bytes and rowsPerBlock rows.
	mostBlocks, blockSize, rowsPerBlock = 1024, 8 << 10, 16
	lobPrefetch                         = 16
)

// reader fetches chunks in parallel, and holds them until their checkpoint is done.
type reader struct {
	db       *session.Database
	sessions [sessions]*session.Session
	// blocks is the size of a chunk.
	blocks int
	// lobs says that the sessions fetch few rows at a time.
	lobs bool

	mutex sync.Mutex
	held  *assemble.Assembler
}

// newReader takes half the budget, and sizes the chunks so that two checkpoints fit in it.
func newReader(plan *grammar.Plan, db *session.Database) *reader {
	budget := plan.Memory / 2
	blocks := int(min(budget/(2*sessions*blockSize), mostBlocks))
	if plan.Throttle > 0 { // a checkpoint goes out at once, so it should hold about a second's rows
		blocks = min(blocks, plan.Throttle/(sessions*rowsPerBlock))
	}
	return &reader{db: db, held: assemble.New(budget, plan.State), blocks: max(blocks, 1)}
}

// fetched returns the columns that a load reads.
func fetched(version *catalog.Version) (columns []change.Column) {
	for i, column := range version.Table.Columns {
		if !version.Unread[i] {
			columns = append(columns, column)
		}
	}
	return columns
}

// rows returns the size of a chunk by key.
func (r *reader) rows(version *catalog.Version, shrunk int) int {
	if hasLOB(fetched(version)) {
		return max(r.blocks>>shrunk, 1)
	}
	return max(r.blocks*rowsPerBlock>>shrunk, 1)
}

// suit sets the sessions up for a table. The driver holds each fetched LOB whole.
func (r *reader) suit(version *catalog.Version) {
	lobs := slices.ContainsFunc(fetched(version), func(c change.Column) bool { return c.IsLong() })
	if lobs != r.lobs {
		r.disconnect()
		r.lobs = lobs
	}
}

func (r *reader) session(ctx context.Context, i int) (*session.Session, error) {
	if old := r.sessions[i]; old != nil {
		if !old.Broken() {
			return old, nil
		}
		r.sessions[i], _ = nil, old.Close() // it is dead already
	}
	db := r.db
	if r.lobs {
		db = db.WithPrefetch(lobPrefetch)
	}
	var err error
	r.sessions[i], err = db.Connect(ctx, session.Tables)
	return r.sessions[i], err
}

// read returns the spans before the first that failed: their rows, or nil for none, and how many each has.
func (r *reader) read(ctx context.Context, q *query, spans []span, commit change.Commit) (batch *assemble.Batch, counts []uint64, err error) {
	chunks, errs := make([]*assemble.Transaction, len(spans)), make([]error, len(spans))
	for i := range spans {
		chunks[i] = r.held.Begin(0, change.XID{Slot: uint16(i)}, assemble.Origin{}, false)
	}
	var group sync.WaitGroup
	pulse := change.PulseOf(ctx)
	for i := range spans {
		group.Go(func() {
			var conn *session.Session
			if conn, errs[i] = r.session(ctx, i); errs[i] != nil {
				return
			}
			errs[i] = q.fetch(ctx, conn, commit.SCN, spans[i], func(row *change.Row) error {
				r.mutex.Lock()
				defer r.mutex.Unlock()
				pulse.Beat()
				return r.held.Add(chunks[i], row)
			})
		})
	}
	group.Wait()
	for i, chunk := range chunks {
		if err == nil {
			err = errs[i]
		}
		if err != nil {
			r.held.Drop(chunk)
			continue
		}
		counts = append(counts, uint64(chunk.Rows()))
		r.held.Commit(chunk, commit)
	}
	return r.held.Take(), counts, err
}

func (r *reader) disconnect() {
	for i, conn := range r.sessions {
		if conn != nil {
			r.sessions[i], _ = nil, conn.Close() // it has only read
		}
	}
}

func (r *reader) close() {
	r.disconnect()
	r.held.Close()
}
