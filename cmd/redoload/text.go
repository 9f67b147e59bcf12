package main

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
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
	var padded strings.Builder
	columns := tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)
	_, _ = io.WriteString(columns, s.text.String()) // a Builder takes any text
	_ = columns.Flush()
	_, err := io.WriteString(w, regexp.MustCompile(` +\n`).ReplaceAllString(padded.String(), "\n"))
	return err
}
