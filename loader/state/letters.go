package state

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// letterFolder is how "discards" reaches a running loader without the lock, and gets its answer.
const (
	letterFolder = "discards"
	asked        = ".request"
	answered     = ".answer"
)

// Letter is a request that gets an answer.
type Letter struct {
	Text         []byte
	folder, name string
}

// Post leaves a letter for the running loader.
func Post(dir string, text []byte) (*Letter, error) {
	l := &Letter{Text: text, folder: filepath.Join(dir, letterFolder), name: rand.Text()}
	return l, writeFile(l.folder, l.name+asked, text)
}

// Letters returns those that have no answer.
func Letters(dir string) (letters []*Letter, err error) {
	folder := filepath.Join(dir, letterFolder)
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), asked); ok {
			text, err := os.ReadFile(filepath.Join(folder, entry.Name()))
			if err == nil {
				letters = append(letters, &Letter{Text: text, folder: folder, name: name})
			} else if unlessGone(err) != nil {
				return nil, err
			}
		}
	}
	return letters, unlessGone(err)
}

// Answer ends the request.
func (l *Letter) Answer(text []byte) error {
	if err := writeFile(l.folder, l.name+answered, text); err != nil {
		return err
	}
	return l.remove(asked)
}

// Reply takes the answer, or returns nil while there is none.
func (l *Letter) Reply() ([]byte, error) {
	text, err := os.ReadFile(filepath.Join(l.folder, l.name+answered))
	if err != nil {
		return nil, unlessGone(err)
	}
	return text, errors.Join(l.remove(asked), l.remove(answered))
}

// Withdraw takes the request back, and returns the answer if there is one already.
func (l *Letter) Withdraw() ([]byte, error) {
	if err := l.remove(asked); err != nil {
		return nil, err
	}
	return l.Reply()
}

func (l *Letter) remove(suffix string) error {
	return Remove(filepath.Join(l.folder, l.name+suffix))
}

func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
