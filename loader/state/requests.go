package state

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// requestFolder holds a file for each table that "resync" has asked to be loaded
// again. That is how it reaches a running loader without the lock.
const requestFolder = "resync"

// Request asks for a table to be loaded again.
type Request struct {
	// Table is OWNER.TABLE.
	Table string
	path  string
}

// Ask leaves a request for the loader, running or next to run.
func Ask(dir, table string) (Request, error) {
	folder, name := filepath.Join(dir, requestFolder), rand.Text()
	return Request{Table: table, path: filepath.Join(folder, name)}, writeFile(folder, name, []byte(table))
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
		table, err := os.ReadFile(path)
		if err == nil {
			requests = append(requests, Request{Table: string(table), path: path})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return requests, err
}

// Done removes the request.
func (r Request) Done() error {
	if err := os.Remove(r.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
