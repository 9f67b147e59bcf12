package file

import (
	"errors"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/state"
)

// part is a file as we last left it. It is open only during each use, so the
// number of tables costs no handles, and no other file of that name is ever written.
type part struct {
	path string
	info fs.FileInfo
	size int64
}

func (t *Target) use(p *part, work func(*os.File) error) error {
	file, err := os.OpenFile(p.path, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return touched(p.path)
	} else if err != nil {
		return t.failed(err)
	}
	info, err := file.Stat()
	if err == nil && (!os.SameFile(info, p.info) || info.Size() != p.size) {
		return errors.Join(touched(p.path), file.Close())
	} else if err == nil {
		err = work(file)
	}
	return t.failed(errors.Join(err, file.Close()))
}

func touched(path string) error {
	return change.Stopf("another program has moved or changed %s during the run", path).
		WithCure("move or empty the file only between runs; then run again, which repeats the last checkpoint")
}

// failed gives an error of the file system its cure. It passes nil on.
func (t *Target) failed(err error) error {
	if err == nil {
		return nil
	}
	return change.Stopf("write the output file: %w", err).WithCure("give %s free space and write access, and run again", t.path(t.Root))
}

// path resolves a stored name.
func (t *Target) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(t.plan.Dir, name)
}

func (t *Target) writeAt(file *os.File, p *part, data []byte, at int64) error {
	if len(data) == 0 {
		return nil
	}
	t.step("write", p.path)
	_, err := file.WriteAt(data, at)
	p.size = max(p.size, at+int64(len(data)))
	return err
}

func (t *Target) sync(file *os.File) error {
	t.step("sync", file.Name())
	return file.Sync()
}

func (t *Target) syncDir(dir string) error {
	t.step("sync", dir)
	return state.SyncDir(dir)
}

// sumAt returns a mark's Sum.
func sumAt(file *os.File, length int64) (uint32, error) {
	last, err := readBefore(file, length, 4096)
	return crc32.ChecksumIEEE(last), err
}

// readBefore returns up to size bytes that end at an offset.
func readBefore(file *os.File, end int64, size int) ([]byte, error) {
	data := make([]byte, min(end, int64(size)))
	_, err := file.ReadAt(data, end-int64(len(data)))
	return data, err
}

// workingFiles lists the paths of all loaders' working files in a folder.
func workingFiles(dir string) (paths []string, _ error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, ".") && strings.HasSuffix(name, workingEnd) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return paths, err
}

// publish makes the Moves of a durable position, and syncs them before a later one forgets them.
// It asks again whether to make each, since a run may have ended half way.
func (t *Target) publish(due func(m move) (bool, error)) error {
	// On a full disk the files must still get their names, or no consumer could make room.
	if err := t.noteFinished(); err != nil {
		warn("the finished files cannot be noted, so a loss of the state folder could go unnoticed: %v", err)
	}
	folders := map[string]bool{}
	for _, m := range t.Moves {
		from, to := t.path(m.From), t.path(m.To)
		folders[filepath.Dir(from)], folders[filepath.Dir(to)] = true, true
		if yes, err := due(m); err != nil {
			return err
		} else if !yes {
			continue
		}
		err := state.MakeDir(filepath.Dir(to), 0o777)
		if err == nil {
			t.step("rename", from)
			err = renameNew(from, to)
		}
		if errors.Is(err, fs.ErrExist) {
			return change.Stopf("%s is in the way of the finished file %s", to, from).WithCure("move the first of them away, and run again")
		} else if err != nil {
			return t.failed(err)
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(folders)) {
		// A consumer may have taken the whole folder.
		if err := t.syncDir(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return t.failed(err)
		}
	}
	t.Moves = nil
	return nil
}

// lookAndRename stands in for a rename that refuses to replace. A link and a removal
// would not do: a crash between them could publish a file twice.
func lookAndRename(from, to string) error {
	if _, err := os.Lstat(to); err == nil {
		return fs.ErrExist
	}
	return os.Rename(from, to)
}
