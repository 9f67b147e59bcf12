package discard

import (
	"encoding/json"
	"io"
	"os"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// Images visits the images of these maps' changes that may yet be applied, each as the After of a row. Large values are absent.
// It takes no lock. It reports false, and may have visited none, unless the file is the one that a position sums up.
func Images(path string, at change.Discards, maps []*change.Map, visit func(*change.Row)) (whole bool, err error) {
	f, err := read(path)
	if err != nil || f.damaged {
		return false, err
	}
	waiting := f.committed
	if waiting.digest() != at {
		if waiting = f.next; waiting.digest() != at {
			return false, nil
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return false, f.failed(err)
	}
	defer file.Close()
	for _, e := range waiting {
		i := slices.IndexFunc(maps, func(m *change.Map) bool { return m.Label() == e.Table })
		if i < 0 || e.Outdated != "" {
			continue
		}
		row, found := rowAt(file, e)
		if !found || e.version.misfit(maps[i]) != "" {
			return false, nil
		}
		places := e.version.places(maps[i])
		for _, image := range [...][]change.Value{row.Before, row.After} {
			wide := make([]change.Value, len(maps[i].Columns))
			for n, value := range image {
				wide[places[n]] = value
			}
			if image != nil {
				visit(&change.Row{Map: maps[i], RowID: row.RowID, After: wide})
			}
		}
	}
	return true, nil
}

// rowAt reports false where a loader has written the file anew since it was read.
func rowAt(file *os.File, e entry) (row change.Row, found bool) {
	in := json.NewDecoder(io.NewSectionReader(file, e.at, e.size))
	var l line
	for l.Change == nil {
		if l = (line{}); in.Decode(&l) != nil {
			return row, false
		}
	}
	row, err := l.Change.row(func(int64) change.Value { return change.Value{} })
	return row, err == nil && l.Change.ID == e.ID
}
