package mapping

import (
	"maps"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// finder finds the columns of one version of a table by the names in the control file.
type finder struct {
	table *change.Table
	// former is as past.Columns, and asked is the part of it that a line has needed.
	former, asked map[string][]string
	// doubted is a name that was asked for, and that two columns have had.
	doubted string
	// hides says that a Mask or MapExclude line has met a column.
	hides bool
	// seen is as past.Seen, unless the loader has read each DDL since. vanished has all names of those
	// of its columns that the table lacks, and lost is one of them that a line hides.
	seen, vanished []string
	lost           string
}

// finderFor takes in the DDL between an earlier version, which may be nil, and this one.
func (m *Mapper) finderFor(table, earlier *change.Table) *finder {
	f := &finder{table: table, former: map[string][]string{}, asked: map[string][]string{}}
	if p := m.pasts[table.FullName()]; p != nil {
		if maps.Copy(f.former, p.Columns); earlier == nil {
			f.seen = p.Seen
		}
	}
	if earlier != nil {
		renamed := change.Renamed(earlier.Columns, table.Columns)
		for i, column := range earlier.Columns {
			if i == renamed {
				f.rename(column.Name, table.Columns[i].Name)
			} else if f.lacks(column.Name) {
				f.rename(column.Name, "")
			}
		}
	}
	for i, name := range f.seen {
		if f.lacks(name) {
			f.rename(name, "")
		}
		// A name that is further back may be that of another column, since new ones come last.
		if f.index(name) > i {
			f.vanished = append(f.vanished, name)
		}
	}
	for name, columns := range f.former {
		left := slices.DeleteFunc(slices.Clone(columns), f.lacks)
		if len(left) < len(columns) && f.seen != nil {
			f.vanished = append(f.vanished, name)
		}
		if f.former[name] = slices.DeleteFunc(left, func(now string) bool { return now == name }); len(f.former[name]) == 0 && !f.lacks(name) {
			delete(f.former, name)
		}
	}
	slices.Sort(f.vanished)
	return f
}

// rename takes an empty name for a drop.
func (f *finder) rename(from, to string) {
	for name, columns := range f.former {
		if i := slices.Index(columns, from); i >= 0 {
			f.former[name] = slices.Replace(slices.Clone(columns), i, i+1, to)
		}
	}
	if !slices.Contains(f.former[from], to) {
		f.former[from] = append(slices.Clip(f.former[from]), to)
	}
}

func (f *finder) index(name string) int {
	return slices.IndexFunc(f.table.Columns, func(c change.Column) bool { return c.Name == name })
}

func (f *finder) lacks(name string) bool { return f.index(name) < 0 }

// find returns the column that has or had a name, or -1.
func (f *finder) find(name string) int {
	columns, changed := f.former[name]
	if !changed {
		return f.index(name)
	}
	if f.asked[name] = columns; len(columns) == 0 {
		return -1
	}
	if len(columns) > 1 || !f.lacks(name) {
		f.doubted = name
	}
	return f.index(columns[0])
}

// findFor is find for the mask of a column, where a name that it has or had means itself.
func (f *finder) findFor(column int, masked grammar.Name) func(string) int {
	own := f.table.Columns[column].Name
	return func(name string) int {
		if masked.Matches(name) && (name == own || slices.Contains(f.former[name], own)) {
			if name != own {
				f.asked[name] = f.former[name]
			}
			return column
		}
		return f.find(name)
	}
}

// all returns each column that has or had a name that matches. dropped says that one which is gone did.
func (f *finder) all(name grammar.Name) (columns []int, dropped bool) {
	for i, c := range f.table.Columns {
		if name.Matches(c.Name) {
			columns = append(columns, i)
		}
	}
	for old, now := range f.former {
		if !name.Matches(old) {
			continue
		}
		if len(now) == 0 && !name.IsPattern() {
			f.asked[old], dropped = now, true
		}
		for _, each := range now {
			if !name.Matches(each) {
				f.asked[old], columns = now, append(columns, f.index(each))
			}
		}
	}
	if i := slices.IndexFunc(f.vanished, name.Matches); i >= 0 {
		f.lost = f.vanished[i]
	}
	f.hides = f.hides || len(columns) > 0
	return slices.Compact(slices.Sorted(slices.Values(columns))), dropped
}
