package discard

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
	"github.com/redoload/redoload/loader/state"
)

const lostCure = `put the right file there, or correct the Discard line; or go on without what it lacks, ` +
	`with "redoload position FILE --accept", and load those tables again`

// Open reads the file of a loader whose position, which may be nil, is stored, and settles what a
// crash has left. In any mode but Resume a file that does not match is taken, and remarks says so.
func Open(path, loader string, position *change.Position, mode change.OpenMode) (f *File, remarks []string, err error) {
	if position == nil {
		position = &change.Position{}
	}
	if f, err = read(path); err != nil {
		return nil, nil, err
	} else if err = state.Settle(path); err != nil {
		return nil, nil, f.failed(err)
	}
	if f.size > 0 && f.loader != loader && f.loader != position.Loader {
		return nil, nil, change.Stopf("the discard file %s is that of loader %s, not %s", path, f.loader, loader).
			WithCure("give each loader a file of its own, with Discard~PATH")
	}
	f.loader, f.untidy = loader, f.untidy || f.open || f.size > 0 && f.loader != loader
	if position.Split == nil || mode == change.Replace {
		f.untidy = f.untidy || len(f.ahead) > 0
		clear(f.ahead)
	}
	switch want := position.Discards; {
	case !f.damaged && f.next.digest() == want:
		f.committed = f.next
	case !f.damaged && f.committed.digest() == want:
		// The target will pass over the part that it has, so the rows that it lacks there must not be sent again.
		for id, e := range f.next {
			if f.committed[id].ID == "" && position.Split != nil && mode != change.Replace {
				f.ahead[id] = e.Verdict
			}
		}
	default:
		return f.mismatch(want, mode)
	}
	if f.untidy {
		return f, nil, f.tidy()
	}
	f.next = maps.Clone(f.committed)
	return f, nil, nil
}

func (f *File) mismatch(want change.Discards, mode change.OpenMode) (*File, []string, error) {
	has := fmt.Sprintf("holds %d, or has been changed", len(f.next))
	if f.size == 0 {
		has = "is missing or empty"
	}
	problem := fmt.Sprintf("the position counts %s, but the discard file %s %s", monitor.Count(want.Count, "discarded change"), f.path, has)
	if mode == change.Resume {
		return nil, nil, change.Stopf("%s", problem).WithCure(lostCure)
	}
	remarks := []string{problem}
	if f.damaged {
		kept, err := f.keepCopy()
		if err != nil {
			return nil, nil, err
		}
		remarks = append(remarks, "a copy of the damaged file is "+kept)
	}
	f.committed = f.next
	if err := f.tidy(); err != nil {
		return nil, nil, err
	}
	f.Outdate("", "the discard file did not match the position")
	f.open, f.untidy = true, true // the position needs the new digest, also of no changes
	return f, remarks, nil
}

func (f *File) keepCopy() (path string, err error) {
	if f.rehearsal {
		return "kept beside " + f.path, nil
	}
	old, err := os.Open(f.path)
	if err != nil {
		return "", f.failed(err)
	}
	defer old.Close()
	path = f.path + time.Now().UTC().Format(".20060102T150405.000")
	return path, f.failed(state.Replace(path, func(to io.Writer) error {
		_, err := io.Copy(to, old)
		return err
	}))
}

// Count returns how many changes wait, as last committed.
func (f *File) Count() int { return len(f.committed) }

// Has reports whether the change with this id waits.
func (f *File) Has(id string) bool { return f.next[id].ID != "" }

// UnknownID is the cause of a Drop that has failed.
type UnknownID string

func (id UnknownID) Error() string { return "no discarded change has the id " + string(id) }

// Drop gives up changes. It does nothing unless all the ids are known.
func (f *File) Drop(ids []string) error {
	for _, id := range ids {
		if !f.Has(id) {
			return change.Errorf(change.Misconfigured, "%w", UnknownID(id)).WithCure(`"redoload discards FILE" lists them`)
		}
	}
	for _, id := range ids {
		f.resolve(id)
	}
	return nil
}

// Clear gives up all changes, and returns the path of a copy of the file, or "" if there were none.
func (f *File) Clear() (kept string, err error) {
	if len(f.next) == 0 {
		return "", nil
	}
	kept, err = f.keepCopy()
	for id := range f.next {
		f.resolve(id)
	}
	return kept, err
}

// Rewind forgets the changes that the source will give again, from the commits after scn, and counts them.
func (f *File) Rewind(scn uint64) (n int) {
	for id, e := range f.next {
		if e.CommitSCN > scn && e.Op != change.Read.String() {
			f.resolve(id)
			n++
		}
	}
	return n
}

// Outdate bars the changes to the map with this Label, or with "" to all, from a retry, and counts them.
func (f *File) Outdate(table, why string) (n int) {
	for id, e := range f.next {
		if e.Outdated == "" && e.Table == cmp.Or(table, e.Table) {
			e.Outdated = why
			f.judge(id, e.Verdict)
			n++
		}
	}
	return n
}

// Review outdates the changes to each map that has one which no longer fits the selected ones.
func (f *File) Review(selected []*change.Map) {
	f.selected = byTable(selected)
	for _, e := range f.next.sorted() {
		var why string
		switch m := f.selected[e.Table]; {
		case f.next[e.ID].Outdated != "":
		case m == nil:
			why = "the table has since been dropped, renamed or left out, or its map has another name"
		case !m.Waits:
			why = e.version.misfit(m)
		}
		if why != "" {
			f.Outdate(e.Table, why)
		}
	}
}

// Edited outdates the changes that were made for an earlier form of these maps: they may hold what a mask now hides.
func (f *File) Edited(maps []*change.Map) {
	for _, m := range maps {
		f.Outdate(m.Label(), "the table or its map has since been changed")
	}
}

func byTable(selected []*change.Map) map[string]*change.Map {
	found := map[string]*change.Map{}
	for _, m := range selected {
		found[m.Label()] = m
	}
	return found
}
