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

	// copies has all copies of each of the Logs, the best first.
	copies map[*logfile.Header][]*logfile.Header
	// bare is the error for a folder that holds no log. It need not count where logs are still to come.
	bare error
}

// entry is a file that a path leads to.
type entry struct {
	path string
	info fs.FileInfo
}

// Find reads the headers of the logs in some files, folders and patterns. Logs
// are known by their content, not their names. A path without any is an error.
func Find(paths []grammar.Path, checksums bool) (Files, error) {
	found, err := find(paths, func(file entry) (*logfile.Header, error) { return logfile.ReadHeader(file.path, checksums) })
	return found, cmp.Or(err, found.bare)
}

func find(paths []grammar.Path, header func(entry) (*logfile.Header, error)) (Files, error) {
	found := Files{copies: map[*logfile.Header][]*logfile.Header{}}
	for _, path := range paths {
		if err := found.add(path, header); err != nil {
			return Files{}, err
		}
	}
	order := func(a, b *logfile.Header) int {
		return cmp.Or(cmp.Compare(a.DBID, b.DBID), cmp.Compare(a.Resetlogs, b.Resetlogs), cmp.Compare(a.Thread, b.Thread),
			cmp.Compare(a.Sequence, b.Sequence), cmp.Compare(a.FirstSCN, b.FirstSCN))
	}
	all := found.Logs
	slices.SortStableFunc(all, func(a, b *logfile.Header) int { return cmp.Or(order(a, b), cmp.Compare(rank(a), rank(b))) })
	found.Logs = nil
	var best *logfile.Header
	for _, log := range all {
		if best == nil || order(best, log) != 0 || !log.Current && log.NextSCN != best.NextSCN {
			best, found.Logs = log, append(found.Logs, log)
		}
		found.copies[best] = append(found.copies[best], log)
	}
	return found, nil
}

// rank orders the copies of a log. A header that is finished knows more than one that is not, and an archive stays as it is.
func rank(log *logfile.Header) int {
	switch {
	case log.Current:
		return 3
	case log.Size < log.BytesFrom(0):
		return 2
	case log.Online:
		return 1
	}
	return 0
}

func (f *Files) add(path grammar.Path, header func(entry) (*logfile.Header, error)) error {
	var line string
	if path.At.Line > 0 {
		line = path.At.String() + ": "
	}
	files, named, err := expand(path.Path)
	if err != nil {
		return change.Stopf("%slist the logs in %s: %w", line, path.Path, err).
			WithCure("correct the path, or give this user read access to it")
	}
	if len(files) == 0 {
		return f.addNothing(line, path.Path)
	}
	logs := 0
	others, extensions := []string{}, map[string]bool{".arc": true, ".dbf": true, ".rdo": true}
	for _, file := range files {
		switch log, err := header(file); {
		case err == nil:
			// An online log is often named .log, like much else.
			if f.Logs = append(f.Logs, log); !log.Online {
				extensions[strings.ToLower(filepath.Ext(file.path))] = true
			}
			logs++
		case errors.Is(err, logfile.ErrUnused):
			logs++
		case errors.Is(err, fs.ErrNotExist): // deleted since it was listed; a gap would show
		case errors.Is(err, logfile.ErrASM):
			return inASM(line, file.path)
		case errors.Is(err, logfile.ErrNotLog) && !named:
			others = append(others, file.path)
		default:
			f.refuse(file.path, err)
			logs++
		}
	}
	unreadable := len(f.Unreadable)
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
	if logs == 0 && len(f.Unreadable) == unreadable && f.bare == nil {
		f.bare = change.Stopf("%s%s holds no redo log among its %d files", line, path.Path, len(files)).
			WithCure("correct the path, or put the archived logs there; RMAN backup pieces must be restored first")
	}
	return nil
}

// addNothing is for a path that leads to no file. That is a mistake unless its folder is there.
func (f *Files) addNothing(line, path string) error {
	err := change.Stopf("%s%s matches no file", line, path).WithCure("correct the path, or put the archived logs there")
	folder := path
	for strings.ContainsAny(folder, "*?[") {
		folder = filepath.Dir(folder)
	}
	info, _ := os.Stat(folder)
	switch {
	case info != nil && info.IsDir():
		f.bare = cmp.Or[error](f.bare, err)
		return nil
	case info == nil && strings.Contains("/"+filepath.ToSlash(path), "/+"):
		return inASM(line, path)
	}
	return err
}

func inASM(line, path string) error {
	return change.Stopf("%s%s is in ASM, which the redo reader does not read", line, path).
		WithCure("use input~logminer; or have the logs archived to a file system too, with a LOG_ARCHIVE_DEST_n, and name that folder")
}

func (f *Files) refuse(name string, cause error) {
	f.Unreadable = append(f.Unreadable, change.Stopf("cannot read %s: %w", name, cause).
		WithCure("replace it with a good archived log; if it is not needed, move it away or narrow the path with a pattern"))
}

// expand lists the files at a path. named says that the path is itself a file.
func expand(path string) (files []entry, named bool, err error) {
	matches := []string{path}
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if matches, err = filepath.Glob(path); err != nil {
			return nil, false, err
		}
	} else if err != nil || info.Mode().IsRegular() {
		return []entry{{path, info}}, true, err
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
func walk(path string, files []entry, depth int) ([]entry, error) {
	const maxDepth = 8
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist): // deleted since it was listed; a gap would show
		return files, nil
	case err != nil:
		return nil, err
	case info.Mode().IsRegular():
		return append(files, entry{path, info}), nil
	case !info.IsDir():
		return files, nil
	case depth > maxDepth:
		return nil, fmt.Errorf("%s lies more than %d folders deep", path, maxDepth)
	}
	entries, err := os.ReadDir(path)
	if errors.Is(err, fs.ErrNotExist) {
		return files, nil
	}
	for _, child := range entries {
		if name := child.Name(); err == nil && name[0] != '.' && name != "lost+found" {
			files, err = walk(filepath.Join(path, name), files, depth+1)
		}
	}
	return files, err
}

// Gaps returns an error for each break between two logs of one thread and incarnation.
func (f *Files) Gaps() error {
	var gaps []error
	for i := 1; i < len(f.Logs); i++ {
		if a, b := f.Logs[i-1], f.Logs[i]; a.DBID == b.DBID && a.Resetlogs == b.Resetlogs && a.Thread == b.Thread && !a.Current {
			gaps = append(gaps, checkNext(after(a), b))
		}
	}
	return errors.Join(gaps...)
}
