package saved

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// file is the export at the size that it had when it was opened, so that every pass sees the same rows.
type file struct {
	*os.File
	plan *grammar.Plan
	size int64
}

func openFile(plan *grammar.Plan) (*file, error) {
	path := plan.Input.Saved.Path
	info, err := os.Stat(path.Path)
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New(path.Path + " is not a plain file")
	}
	f := &file{plan: plan}
	if err == nil {
		f.size = info.Size()
		f.File, err = os.Open(path.Path)
	}
	if err != nil {
		return nil, change.Errorf(change.Misconfigured, "%s: cannot read the saved rows: %w", path.At, err).
			WithCure("name a file that holds an export of V$LOGMNR_CONTENTS")
	}
	return f, nil
}

// pass is one reading of the file.
type pass struct {
	*rows
	section *io.SectionReader
}

func (f *file) begin() (pass, error) {
	section := io.NewSectionReader(f, 0, f.size)
	all, err := newRows(f.plan, section)
	return pass{all, section}, err
}

func (p pass) bytes() int64 {
	offset, _ := p.section.Seek(0, io.SeekCurrent) // staying in place cannot fail
	return offset
}

// each visits every whole row. It returns the line of a last one that is not whole, or 0.
func (f *file) each(ctx context.Context, visit func(*row) error) (unfinished int, err error) {
	p, err := f.begin()
	for pulse := change.PulseOf(ctx); err == nil; pulse.Beat() {
		var r *row
		if r, err = p.next(); err == nil {
			err = errors.Join(visit(r), ctx.Err())
		}
	}
	if errors.Is(err, io.EOF) {
		return p.unfinished, nil
	}
	return 0, err
}
