package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
)

// display shortens a path that lies below the working folder.
func display(path string) string {
	dir, err := os.Getwd()
	if err != nil {
		return path
	}
	if short, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(short) {
		return short
	}
	return path
}

// shellWord quotes text, if it must, for a command that the operator may paste.
func shellWord(text string) string {
	if !strings.ContainsAny(text, " \t\n\"'`$&|;<>()[]{}*?!#~\\") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// sheet is lines of text whose cells line up.
type sheet struct{ text strings.Builder }

func (s *sheet) line(cells ...string) { s.text.WriteString(strings.Join(cells, "\t") + "\n") }

func (s *sheet) print(w io.Writer) error {
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(columns, s.text.String()); err != nil {
		return err
	}
	return columns.Flush()
}
