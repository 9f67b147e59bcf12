package grammar

import (
	"fmt"
	"sync"

	"github.com/redoload/redoload/grammar/expression"
)

// The limits that the manual states.
const (
	maxFileSize     = 1 << 20
	maxTotalSize    = 4 << 20
	maxIncludes     = 1000
	maxIncludeDepth = 16
	maxDirectives   = 50_000
	maxLines        = 1_000_000
	// maxColumns is the most that a table of Oracle's has.
	maxColumns  = 4096
	maxProblems = 100
)

// reading is what all files of one Load share.
type reading struct {
	// size counts the text of files and replacements.
	size int
	// replacements are the files that ${file:PATH} has read.
	replacements []string
	// sql is made for the first expression.
	sql func() *expression.Parser
}

func newReading() *reading { return &reading{sql: sync.OnceValue(expression.NewParser)} }

func (r *reading) take(text string) error {
	if r.size += len(text); r.size > maxTotalSize {
		return fmt.Errorf("with it, all files and replacements together pass the limit of %d MiB; divide the work among several loaders", maxTotalSize>>20)
	}
	return nil
}

// overwhelmed reports whether reading on would be of no use.
func (d *draft) overwhelmed() bool {
	return d.faults > maxProblems || d.reading.size > maxTotalSize || len(d.lines) > maxDirectives
}
