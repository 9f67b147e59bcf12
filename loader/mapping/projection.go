package mapping

import (
	"errors"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping/eval"
)

// projection makes new images from a row's. A column that it does not fill is absent.
type projection struct {
	width     int
	copies    []copied
	constants []change.Constant
	computed  []computed
}

type copied struct{ to, from int }

type computed struct {
	*formula
	to int
	// keyed says that no image can do without it, and ofChange that it uses OLD.
	keyed, ofChange bool
}

// failure is a formula that gave no value.
type failure struct {
	formula *formula
	err     error
}

func (p *projection) add(to int, f *formula, keyed bool) {
	p.computed = append(p.computed, computed{formula: f, to: to, keyed: keyed, ofChange: f.written.Tree.UsesOld()})
}

// blank returns an image with only the constants.
func (p *projection) blank(s *store) []change.Value {
	image := s.image(p.width)
	for _, c := range p.constants {
		image[c.Column] = c.Value
	}
	return image
}

func (p *projection) start(s *store, from []change.Value) []change.Value {
	image := p.blank(s)
	for _, c := range p.copies {
		image[c.to] = from[c.from]
	}
	return image
}

// one makes the image of a row that comes or goes. Unless whole, a result that the log cannot give is absent.
func (p *projection) one(s *store, old, now []change.Value, whole bool) ([]change.Value, failure) {
	image := p.start(s, now)
	for i := range p.computed {
		c := &p.computed[i]
		var err error
		if image[c.to], err = s.compute(c.formula, old, now); err != nil && (whole || c.keyed || !isAbsent(err)) {
			return nil, failure{c.formula, err}
		}
	}
	return image, failure{}
}

// both makes the images of an update. A result whose columns the update leaves alone is as the
// target has it, so it may be absent, like any other unchanged column.
func (p *projection) both(s *store, old, now []change.Value) (before, after []change.Value, _ failure) {
	before, after = p.start(s, old), p.start(s, now)
	for i := range p.computed {
		c := &p.computed[i]
		same := !c.ofChange && c.unchanged(old, now)
		var err error
		if after[c.to], err = s.compute(c.formula, old, now); err != nil && (!same || c.keyed || !isAbsent(err)) {
			return nil, nil, failure{c.formula, err}
		}
		if same {
			before[c.to] = after[c.to]
		} else if !c.ofChange {
			if before[c.to], err = s.compute(c.formula, nil, old); err != nil && (c.keyed || !isAbsent(err)) {
				return nil, nil, failure{c.formula, err}
			}
		}
	}
	return before, after, failure{}
}

func (f *formula) unchanged(old, now []change.Value) bool {
	for _, i := range f.Inputs {
		if !old[i].Equal(now[i]) {
			return false
		}
	}
	return true
}

func isAbsent(err error) bool {
	_, absent := errors.AsType[eval.Absent](err)
	return absent
}

// store holds the images and the computed bytes of one batch. Growing it leaves what it gave out in place.
type store struct {
	values []change.Value
	bytes  []byte
}

func (s *store) reset() { s.values, s.bytes = s.values[:0], s.bytes[:0] }

// size is about the bytes that are in use.
func (s *store) size() int { return len(s.bytes) + 32*len(s.values) }

func (s *store) image(width int) []change.Value {
	from := len(s.values)
	s.values = slices.Grow(s.values, width)[:from+width]
	image := s.values[from:len(s.values):len(s.values)]
	clear(image)
	return image
}

// keep takes over bytes that were appended to s.bytes, and returns them as a value.
func (s *store) keep(grown []byte) change.Value {
	from := len(s.bytes)
	s.bytes = grown
	return change.Bytes(grown[from:len(grown):len(grown)])
}

func (s *store) compute(f *formula, old, now []change.Value) (change.Value, error) {
	grown, err := f.Append(s.bytes, old, now)
	if err != nil {
		return change.Value{}, err
	}
	return s.keep(grown), nil
}
