package grammar

import (
	"fmt"
	"strings"
)

// Problems is every mistake in a control file and the files that it includes, in
// the order of the lines. What the file lacks comes last.
type Problems []Problem

func (ps Problems) Error() string {
	texts := make([]string, len(ps))
	for i, p := range ps {
		texts[i] = p.String()
	}
	return strings.Join(texts, "\n")
}

// Problem is one mistake. Where it is about the file as a whole, At.Line is 0.
type Problem struct {
	At      Place
	Message string
	// Line is the line as it was written, up to anything that may be a secret.
	Line string
}

// String gives the place and the message, then the line with a caret under the word.
func (p Problem) String() string {
	if p.At.Line == 0 {
		return p.At.File + ": " + p.Message
	}
	if p.Line == "" {
		return p.At.String() + ": " + p.Message
	}
	shown := []rune(p.Line)
	if before, cut := strings.CutSuffix(p.Line, hiddenText); cut {
		shown = []rune(before)
	}
	indent := shown[:min(p.At.Column-1, len(shown))]
	for i, r := range indent {
		if r != '\t' {
			indent[i] = ' '
		}
	}
	return fmt.Sprintf("%s: %s\n  %s\n  %s^", p.At, p.Message, p.Line, string(indent))
}

// mistake is a problem at an offset in a file's text.
type mistake struct {
	offset int
	text   string
}

func mistakef(offset int, format string, args ...any) *mistake {
	return &mistake{offset, fmt.Sprintf(format, args...)}
}
