package state

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// requestFolder holds a file for each table that "resync" has asked to be loaded
// again. That is how it reaches a running loader without the lock.
const requestFolder = "resync"

// Request asks for a table to be loaded again.
type Request struct {
	// Table is OWNER.TABLE.
	Table string
	// Map is empty for the table as a whole.
	Map  string
	path string
}

func (r Request) String() string { return strings.TrimSuffix(r.Table+"/"+r.Map, "/") }

// Covers reports whether a map is to be loaded. A table stands for all its maps but the Audit ones.
func (r Request) Covers(m *change.Map) bool {
	return r.Table == m.Source.FullName() && (r.Map == m.Name || r.Map == "" && m.Action != change.Audit)
}

// Ask leaves a request for the loader, running or next to run. of is a map, or empty. No name holds the NUL that parts the two.
func Ask(dir, table, of string) (Request, error) {
	folder, name := filepath.Join(dir, requestFolder), rand.Text()
	text := strings.TrimSuffix(table+"\x00"+of, "\x00")
	return Request{Table: table, Map: of, path: filepath.Join(folder, name)}, cmp.Or(writeFile(folder, name, []byte(text)), Settle(folder))
}

// Requests returns the requests that are not done.
func Requests(dir string) ([]Request, error) {
	entries, err := os.ReadDir(filepath.Join(dir, requestFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var requests []Request
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".new") {
			continue
		}
		path := filepath.Join(dir, requestFolder, entry.Name())
		text, err := os.ReadFile(path)
		if err == nil {
			table, of, _ := strings.Cut(string(text), "\x00")
			requests = append(requests, Request{Table: table, Map: of, path: path})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return requests, err
}

// Done removes the request.
func (r Request) Done() error { return Remove(r.path) }
