package saved

import (
	"errors"
	"io"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/logminer/contents"
)

// step is one row for the pipeline, or none where the file's row is passed over.
type step struct {
	row *contents.Row
	// of is the file's row, which has been dealt with after its last step.
	of   *row
	last bool
}

// feed gives the rows that the survey has counted, and adds the commits where the operator vouches for them.
type feed struct {
	pass   pass
	survey *survey
	tables *tables
	from   cursor
	// ahead is the row that has been read but not given, and commit the step that comes before it.
	ahead  *row
	commit *step
}

func newFeed(f *file, found *survey, all *tables) (*feed, error) {
	p, err := f.begin()
	if err != nil {
		return nil, err
	}
	source := &feed{pass: p, survey: found, tables: all, from: found.cursor()}
	return source, source.advance()
}

// advance reads ahead by a row.
func (f *feed) advance() (err error) {
	if f.ahead = nil; f.pass.count == f.survey.rows {
		return nil
	}
	r, err := f.pass.next()
	if errors.Is(err, io.EOF) || err == nil && r.number == f.survey.rows && r.sum != f.survey.sum {
		return change.Stopf("%s was changed while it was read", f.pass.path).WithCure("run again; the file may only grow at its end")
	}
	f.ahead = r
	return err
}

// next returns the next step, or io.EOF.
func (f *feed) next() (*step, error) {
	if commit := f.commit; commit != nil {
		f.commit = nil
		return commit, nil
	}
	r := f.ahead
	if r == nil {
		return nil, io.EOF
	}
	if err := f.advance(); err != nil {
		return nil, err
	}
	next := &step{of: r, last: true}
	if r.number <= f.from.Read && (r.number < f.from.Reread || !f.survey.reopens(r)) {
		return next, nil
	}
	if read, err := f.tables.place(r); err != nil {
		return nil, at(f.pass.path, r.line, err)
	} else if read {
		next.row = &r.Row
	}
	if f.survey.vouched() && f.tables.container.holds(r) {
		if f.ends(r) {
			next.last, f.commit = false, &step{of: r, last: true, row: &contents.Row{
				Code: contents.Commit, SCN: r.commitSCN, Time: r.commitTime, Address: r.Address, Container: r.Container, XID: r.transaction.xid,
			}}
		}
	}
	return next, nil
}

// ends reports whether a commit is to follow a row. To keep the file's order, one
// follows each run of a transaction's rows, unless a later row needs them open.
func (f *feed) ends(r *row) bool {
	switch next := f.ahead; {
	case f.survey.holds[r.transaction] > r.number && r.Code != contents.DDL:
		return false
	case r.Code == contents.DDL || next == nil || next.transaction != r.transaction || next.Code == contents.DDL:
		return true
	default:
		return r.XID == change.XID{} && !next.extends
	}
}
