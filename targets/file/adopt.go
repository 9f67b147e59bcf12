package file

import (
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// adopt takes in the files that the position does not know: later numbers follow
// theirs, and one that is appended to is taken as it is.
func (r recovery) adopt() error {
	if r.single() {
		// Without the operator's word, the loader decides whether to go on.
		return r.measure(r.output(r.Pattern), r.path(r.name(r.Pattern, nil)))
	}
	if r.mode == change.Resume {
		return nil
	}
	matches, err := r.matches(r.path(r.Root))
	noted, noteErr := r.finished()
	err = errors.Join(err, r.failed(noteErr))
	for key, s := range noted {
		matches = append(matches, match{key: key, date: s.Latest, n: s.N})
	}
	for _, m := range matches {
		if o := r.output(m.key); !r.Rolls && err == nil {
			err = r.measure(o, m.path)
		} else if o.File == nil {
			o.N, o.Latest = max(o.N, m.n), max(o.Latest, m.date)
		}
	}
	return err
}

// measure gives a mark to a file that has none, unless it lacks the document's tail.
func (r recovery) measure(o *output, path string) error {
	info, err := os.Stat(path)
	if o.File != nil || err != nil || !info.Mode().IsRegular() {
		return r.failed(err)
	}
	o.part = part{path, info, info.Size()}
	return r.use(&o.part, func(file *os.File) error {
		if r.single() && r.mode != change.Resume && r.plan.Output.Messages.Format == grammar.JSON && r.packer.kind == "" {
			if err := r.mendLastLine(file, &o.part); err != nil {
				return err
			}
		}
		last, err := readBefore(file, o.size, len(r.end))
		if err != nil || o.size > 0 && !bytes.Equal(last, r.end) {
			return err
		}
		o.File = &mark{Length: o.size - int64(len(last)), Found: o.size > 0 || !r.single()}
		if o.File.Sum, err = sumAt(file, o.File.Length); err != nil {
			return err
		}
		return r.sync(file)
	})
}

// mendLastLine cuts off an unfinished message of ours, and gives any other text its line end.
func (r recovery) mendLastLine(file *os.File, p *part) error {
	start := p.size
	for found := -1; found < 0 && start > 0; {
		piece, err := readBefore(file, start, 64<<10)
		if err != nil {
			return err
		}
		found = bytes.LastIndexByte(piece, '\n')
		start -= int64(len(piece) - found - 1)
	}
	const opening = `{"id":"`
	head := make([]byte, min(p.size-start, int64(len(opening))))
	if _, err := file.ReadAt(head, start); err != nil || len(head) == 0 {
		return err
	}
	if !bytes.HasPrefix([]byte(opening), head) {
		return r.writeAt(file, p, []byte("\n"), p.size)
	}
	return r.cut(file, p, start)
}

// claim makes a found file ours, if it ends with a whole message.
func (t *Target) claim(o *output) error {
	o.path, t.dirty = t.path(t.name(o.key, o.series)), true
	if err := (recovery{t, change.Resume, warn}).restore(o); err != nil || o.File == nil {
		return err
	}
	ending, whole := []byte("\n"), true
	if head := o.document.Head(); t.plan.Output.Messages.Format == grammar.Avro {
		ending = head[len(head)-16:] // the marker that follows the header and each block
	}
	err := t.use(&o.part, func(file *os.File) error {
		var from int64
		if t.packer.kind == "" {
			from = max(0, o.File.Length-int64(len(ending)))
		}
		var last lastBytes
		err := t.read(file, from, o.File.Length, func(in io.Reader) error {
			_, err := io.Copy(&last, in)
			return err
		})
		whole = o.File.Length == 0 || err == nil && (len(last) == 0 || bytes.HasSuffix(last, ending))
		return nil
	})
	if err == nil && !whole {
		return change.Stopf("%s does not end with a whole %s message of these tables, so nothing can be added to it", o.path, t.plan.Output.Messages.Format).
			WithCure(moveCure)
	}
	o.File.Found = false
	return err
}

const moveCure = `move the file away, and run "redoload position FILE --accept": the next run goes on in a new file`

// lastBytes keeps the end of what is written to it.
type lastBytes []byte

func (l *lastBytes) Write(p []byte) (int, error) {
	const kept = 16
	*l = append((*l)[max(0, len(*l)-kept):], p[max(0, len(p)-kept):]...)
	return len(p), nil
}

// read hands out a stretch of a file, unpacked.
func (t *Target) read(file *os.File, from, to int64, visit func(io.Reader) error) error {
	in, err := t.packer.unpack(io.NewSectionReader(file, from, to-from))
	if err != nil {
		return err
	}
	defer in.Close()
	return visit(in)
}

// checkHead sets o.fits, and stops where a file that does not fit has no successor.
func (t *Target) checkHead(o *output) error {
	head := o.document.Head()
	err := t.use(&o.part, func(file *os.File) error {
		return t.read(file, 0, o.File.Length, func(in io.Reader) error {
			found, err := io.ReadAll(io.LimitReader(in, int64(len(head))))
			o.fits = bytes.Equal(found, head)
			return err
		})
	})
	if err != nil || o.fits || t.Rolls {
		return err
	}
	return change.Stopf("%s begins with another %s header than the next rows need: their tables or columns have changed", o.path, t.plan.Output.Messages.Format).
		WithCure(moveCure + "; with {n} in the path, that happens by itself")
}
