package redo

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// Files is what some paths hold.
type Files struct {
	// Logs are in order of incarnation, thread and sequence, each once.
	Logs []*logfile.Header
	// Unreadable has an error for each file that should be a log, but whose header cannot be read.
	Unreadable []error
}

// Find reads the headers of the logs in some files, folders and patterns. Logs
// are known by their content, not their names. A path without any is an error.
func Find(paths []grammar.Path, checksums bool) (Files, error) {
	var found Files
	for _, path := range paths {
		if err := found.add(path, checksums); err != nil {
			return Files{}, err
		}
	}
	order := func(a, b *logfile.Header) int {
		return cmp.Or(cmp.Compare(a.DBID, b.DBID), cmp.Compare(a.Resetlogs, b.Resetlogs), cmp.Compare(a.Thread, b.Thread),
			cmp.Compare(a.Sequence, b.Sequence), cmp.Compare(a.FirstSCN, b.FirstSCN), cmp.Compare(a.NextSCN, b.NextSCN))
	}
	// Of several copies of a log, one that is cut short comes last.
	slices.SortStableFunc(found.Logs, func(a, b *logfile.Header) int {
		return cmp.Or(order(a, b), cmp.Compare(min(b.Size, b.BytesFrom(0)), min(a.Size, a.BytesFrom(0))))
	})
	found.Logs = slices.CompactFunc(found.Logs, func(a, b *logfile.Header) bool { return order(a, b) == 0 })
	return found, nil
}

func (f *Files) add(path grammar.Path, checksums bool) error {
	var line string
	if path.At.Line > 0 {
		line = path.At.String() + ": "
	}
	names, named, err := expand(path.Path)
	if err != nil {
		return change.Stopf("%slist the logs in %s: %w", line, path.Path, err).
			WithCure("correct the path, or give this user read access to it")
	}
	if len(names) == 0 {
		return change.Stopf("%s%s matches no file", line, path.Path).
			WithCure("correct the path, or put the archived logs there")
	}
	logs, unreadable := len(f.Logs), len(f.Unreadable)
	others, extensions := []string{}, map[string]bool{".arc": true, ".dbf": true, ".rdo": true}
	for _, name := range names {
		switch header, err := logfile.ReadHeader(name, checksums); {
		case err == nil:
			f.Logs, extensions[strings.ToLower(filepath.Ext(name))] = append(f.Logs, header), true
		case errors.Is(err, logfile.ErrNotLog) && !named:
			others = append(others, name)
		default:
			f.refuse(name, err)
		}
	}
	// A file that is named like a log may be one that is empty, overwritten or packed.
	for _, name := range others {
		switch extension := strings.ToLower(filepath.Ext(name)); {
		case extensions[extension]:
			f.refuse(name, errors.New("it is named like a redo log, but has no log's header; it may be cut short or overwritten"))
		case slices.Contains([]string{".gz", ".zst", ".bz2", ".xz", ".zip"}, extension) &&
			extensions[strings.ToLower(filepath.Ext(name[:len(name)-len(extension)]))]:
			f.refuse(name, errors.New("it is compressed, and must be unpacked first"))
		}
	}
	if len(f.Logs) == logs && len(f.Unreadable) == unreadable {
		return change.Stopf("%s%s holds no redo log among its %d files", line, path.Path, len(names)).
			WithCure("correct the path, or put the archived logs there; RMAN backup pieces must be restored first")
	}
	return nil
}

func (f *Files) refuse(name string, cause error) {
	f.Unreadable = append(f.Unreadable, change.Stopf("cannot read %s: %w", name, cause).
		WithCure("replace it with a good archived log; if it is not needed, move it away or narrow the path with a pattern"))
}

// expand lists the files at a path. named says that the path is itself a file.
func expand(path string) (files []string, named bool, err error) {
	matches := []string{path}
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if matches, err = filepath.Glob(path); err != nil {
			return nil, false, err
		}
	} else if err != nil || info.Mode().IsRegular() {
		return matches, true, err
	}
	for _, match := range matches {
		if files, err = walk(match, files, 0); err != nil {
			return nil, false, err
		}
	}
	return files, false, nil
}

// walk follows links and goes into folders, as a recovery area has one for each
// day. It leaves out hidden files, which is how rsync names an unfinished copy.
func walk(path string, files []string, depth int) ([]string, error) {
	const maxDepth = 8
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist): // deleted since it was listed; a gap would show
		return files, nil
	case err != nil:
		return nil, err
	case info.Mode().IsRegular():
		return append(files, path), nil
	case !info.IsDir():
		return files, nil
	case depth > maxDepth:
		return nil, fmt.Errorf("%s lies more than %d folders deep", path, maxDepth)
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if name := entry.Name(); err == nil && name[0] != '.' && name != "lost+found" {
			files, err = walk(filepath.Join(path, name), files, depth+1)
		}
	}
	return files, err
}

// Gaps returns an error for each break between two logs of one thread and incarnation.
func (f *Files) Gaps() error {
	var gaps []error
	for i := 1; i < len(f.Logs); i++ {
		if a, b := f.Logs[i-1], f.Logs[i]; a.DBID == b.DBID && a.Resetlogs == b.Resetlogs && a.Thread == b.Thread {
			gaps = append(gaps, checkNext(after(a), b))
		}
	}
	return errors.Join(gaps...)
}
