package grammar

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const saveAsUTF8 = "save the file as UTF-8"

// source is the text of one control file.
type source struct {
	// name is the path that messages show, and dir the absolute path of its folder.
	name, dir string
	info      fs.FileInfo
	// text has a line break before its first line, so that every line follows one.
	text   string
	breaks []int
	// last is the latest result of place, which makes the places along a long line cheap.
	last struct{ offset, column int }
	*reading
}

func (r *reading) openSource(name string) (*source, error) {
	text, info, err := readText(name)
	if err == nil {
		err = r.take(text)
	}
	if err != nil {
		return nil, err
	}
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	text = "\n" + strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text) + "\n"
	s := &source{name: name, dir: filepath.Dir(path), info: info, text: text, reading: r}
	for i := range len(text) {
		if text[i] == '\n' {
			s.breaks = append(s.breaks, i)
		}
	}
	return s, nil
}

// ReadFile reads a file of settings or keys, up to a control file's size. Its errors leave out the path.
func ReadFile(path string) ([]byte, error) { return ReadUpTo(path, maxFileSize) }

// ReadUpTo is ReadFile with another limit, of whole MiB.
func ReadUpTo(path string, limit int64) ([]byte, error) {
	data, _, err := readBytes(path, limit)
	return data, err
}

// readBytes leaves the path out of its errors, as a replacement may have given it.
func readBytes(path string, limit int64) ([]byte, fs.FileInfo, error) {
	// A named pipe without a writer would hold up a plain open for good.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, withoutPath(err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, nil, withoutPath(err)
	}
	if null, _ := os.Stat(os.DevNull); info.Mode()&fs.ModeDevice != 0 && !os.SameFile(info, null) {
		return nil, nil, errors.New("it is a device; name a file")
	}
	tooLarge := fmt.Errorf("it is larger than the limit of %d MiB; see that it is the right file, or split it", limit>>20)
	if info.Mode().IsRegular() && info.Size() > limit {
		return nil, nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if err != nil {
		return nil, nil, withoutPath(err)
	}
	if len(data) == 0 && info.Mode()&fs.ModeNamedPipe != 0 {
		return nil, nil, errors.New("it is a pipe that nothing writes to; name a file, or start the writer first")
	}
	if int64(len(data)) > limit {
		return nil, nil, tooLarge
	}
	return data, info, nil
}

func readText(path string) (string, fs.FileInfo, error) {
	data, info, err := readBytes(path, maxFileSize)
	if err != nil {
		return "", nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return "", nil, err
	}
	if slices.Contains(data, 0) {
		return "", nil, errors.New("it holds zero bytes, so it is not text, or is UTF-16 without a byte-order mark; " + saveAsUTF8)
	}
	return string(data), info, nil
}

func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

// lineAround returns the number and the bounds of the line that holds an offset.
func (s *source) lineAround(offset int) (number, from, to int) {
	number, _ = slices.BinarySearch(s.breaks, offset)
	return number, s.breaks[number-1] + 1, s.breaks[number]
}

func (s *source) place(offset int) Place {
	number, from, _ := s.lineAround(offset)
	column := 1
	if s.last.offset >= from && s.last.offset <= offset {
		from, column = s.last.offset, s.last.column
	}
	s.last.offset, s.last.column = offset, column+utf8.RuneCountInString(s.text[from:offset])
	return Place{File: s.name, Line: number, Column: s.last.column}
}

// nameOf returns the path by which messages show a file that s includes.
func (s *source) nameOf(path string) string {
	if rest, err := filepath.Rel(s.dir, path); err == nil && filepath.IsLocal(rest) {
		return filepath.Join(filepath.Dir(s.name), rest)
	}
	return path
}
