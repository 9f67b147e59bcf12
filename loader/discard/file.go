// Package discard keeps the changes that a target has rejected, and those that must wait behind them.
//
// The file is JSON Lines: a header, then steps. A step is synced before the checkpoint that it belongs
// to commits, and is closed after. The position has a digest of the changes that wait, which tells
// after a crash whether an open step counts.
package discard

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// The stored formats. A file has the lowest that can hold it.
const (
	plainVersion = iota + 1
	skipsVersion
	formatVersion = skipsVersion
)

type header struct {
	Format int    `json:"redoload_discards"`
	Loader string `json:"loader"`
}

// line is any but the header. It has one member, or Of with its Verdict.
type line struct {
	// Piece is a part of the large values of the next Change.
	Piece    []byte   `json:"piece,omitempty"`
	Change   *record  `json:"change,omitempty"`
	Of       string   `json:"of,omitempty"`
	Verdict  *Verdict `json:"verdict,omitempty"`
	Resolved string   `json:"resolved,omitempty"`
	// Ahead is a change that was left out of a checkpoint which the target has in part.
	Ahead     string `json:"ahead,omitempty"`
	Committed bool   `json:"committed,omitempty"`
}

// entry is what memory holds of a change.
type entry struct {
	Summary
	order   uint64
	version version
	marks   []mark
	// Its lines are the size bytes from at, with this checksum.
	at, size int64
	sum      uint32
}

// entries are the waiting changes, by id.
type entries map[string]entry

func (es entries) sorted() []entry {
	return slices.SortedFunc(maps.Values(es), func(a, b entry) int { return cmp.Compare(a.order, b.order) })
}

func (es entries) digest() change.Discards {
	if len(es) == 0 {
		return change.Discards{}
	}
	hash := sha256.New()
	for _, e := range es.sorted() {
		_, _ = fmt.Fprintln(hash, e.sum, e.Outdated != "") // a hash takes any bytes
	}
	return change.Discards{Count: len(es), Digest: hex.EncodeToString(hash.Sum(nil)[:12])}
}

// File is a discard file. Only the holder of the state folder's lock may change it.
type File struct {
	path, loader string
	// committed is as of the last closed step, and next as of the open one.
	committed, next entries
	// ahead has the reasons, by id, of the changes that the next checkpoints must leave out again.
	ahead map[string]Verdict
	// selected has the maps of the last Review, by their Label.
	selected map[string]*change.Map
	// size is 0 while there is no file.
	size int64
	// open says that a step has lines; untidy, that some lines are of no more use; damaged, that closed steps are unreadable.
	open, untidy, damaged bool

	// rehearsal says that nothing is written.
	rehearsal bool

	file *os.File
	out  *bufio.Writer
	// fault is the first failure to write.
	fault error
}

// List returns the waiting changes in their order, and whether a step is open. It disturbs no loader.
func List(path string) (list []Summary, open bool, err error) {
	f, err := read(path)
	if err != nil {
		return nil, false, err
	}
	for _, e := range f.committed.sorted() {
		each := e.Summary
		// The cure was worded for a run that stops at the row. A run passes over one that waits.
		each.Cure = strings.ReplaceAll(each.Cure, "run again", `run "redoload discards FILE --retry"`)
		list = append(list, each)
	}
	if f.damaged {
		err = change.Stopf("%s is damaged", path).WithCure(lostCure)
	}
	return list, f.open, err
}

// CheckFormat refuses a file of a newer format. Any other fault is left to Open.
func CheckFormat(path string) error {
	var first []byte
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		first, _ = bufio.NewReader(file).ReadSlice('\n')
	}
	return checkFormat(path, first)
}

func checkFormat(path string, firstLine []byte) error {
	var head header
	if _ = json.Unmarshal(firstLine, &head); head.Format > formatVersion { // the rest of it may have another shape
		return change.Newer("the discard file "+path, head.Format, formatVersion)
	}
	return nil
}

func read(path string) (*File, error) {
	f := &File{path: path, committed: entries{}, next: entries{}, ahead: map[string]Verdict{}}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	} else if err != nil {
		return nil, f.failed(err)
	}
	defer file.Close()
	in := bufio.NewReader(file)
	text, err := in.ReadSlice('\n')
	var head header
	switch {
	case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull):
		return nil, f.failed(err)
	case len(text) == 0:
		return f, nil
	case checkFormat(path, text) != nil:
		return nil, checkFormat(path, text)
	case json.Unmarshal(text, &head) != nil || head.Format < 1:
		return nil, change.Stopf("%s is not a discard file", path).WithCure("move it away, or name another with Discard~PATH")
	}
	f.loader, f.size, f.untidy = head.Loader, int64(len(text)), err != nil
	return f, f.readSteps(in)
}

// readSteps takes nothing after a line that is torn.
func (f *File) readSteps(in *bufio.Reader) error {
	at, sum, torn := f.size, uint32(0), false
	var steps []line
	var added []entry
	for {
		text, err := in.ReadBytes('\n')
		if err != nil {
			f.untidy = f.untidy || torn || len(text) > 0
			if f.next = maps.Clone(f.committed); !errors.Is(err, io.EOF) {
				return f.failed(err)
			}
			f.take(f.next, added, steps)
			return nil
		}
		var l line
		if torn = json.Unmarshal(text, &l) != nil || torn; torn {
			f.damaged = f.damaged || l.Committed
			continue
		}
		f.size, sum, f.open = f.size+int64(len(text)), crc32.Update(sum, crc32.IEEETable, text), !l.Committed
		switch {
		case l.Piece != nil:
			continue
		case l.Change != nil:
			e, err := entryOf(l.Change, at, f.size-at, sum)
			if torn = err != nil; !torn {
				added = append(added, e)
			}
		case l.Committed:
			f.take(f.committed, added, steps)
			added, steps = nil, nil
		default:
			steps = append(steps, l)
		}
		at, sum = f.size, 0
	}
}

// take applies a step. A verdict takes back an earlier line that resolved its change.
func (f *File) take(to entries, added []entry, lines []line) {
	for _, e := range added {
		to[e.ID] = e
	}
	resolved := map[string]bool{}
	for _, l := range lines {
		if e, waits := to[l.Of]; waits && l.Verdict != nil {
			e.Verdict = *l.Verdict
			to[l.Of] = e
			delete(resolved, l.Of)
		} else if l.Ahead != "" && l.Verdict != nil {
			f.ahead[l.Ahead] = *l.Verdict
		} else if l.Resolved != "" {
			resolved[l.Resolved], f.untidy = true, true
		}
	}
	maps.DeleteFunc(to, func(id string, _ entry) bool { return resolved[id] })
}

func entryOf(r *record, at, size int64, sum uint32) (entry, error) {
	if r.Op == SkipOp {
		return entry{Summary: r.Summary, order: r.Order, at: at, size: size, sum: sum}, nil
	}
	row, err := r.row(func(int64) change.Value { return change.Null() })
	if err != nil {
		return entry{}, err
	}
	marks := new(marker).marks(nil, &row, false)
	return entry{Summary: r.Summary, order: r.Order, version: r.Version, marks: marks, at: at, size: size, sum: sum}, nil
}

func (f *File) failed(err error) error {
	if err == nil {
		return nil
	}
	return change.Stopf("the discard file %s: %w", f.path, err).
		WithCure("give its folder free space and write access, or move it and name the new place with Discard~PATH")
}
