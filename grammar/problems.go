package grammar

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	// widestText is how much a message shows of a value, and of a line on each side of the caret.
	widestText = 200
	cutText    = "..."
)

// Problems is every mistake in a control file and the files that it includes, in
// the order of the lines. What the file lacks comes last.
type Problems []Problem

func (ps Problems) Error() string {
	var texts []string
	for _, p := range ps[:min(len(ps), maxProblems)] {
		texts = append(texts, p.String())
	}
	if len(ps) > maxProblems {
		texts = append(texts, fmt.Sprintf("%s: there are more than %d mistakes; correct these first, and see that this is the right file", ps[0].At.File, maxProblems))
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
	caret := min(p.At.Column-1, utf8.RuneCountInString(strings.TrimSuffix(p.Line, hiddenText)))
	if len(shown) > caret+widestText {
		shown = append(shown[:caret+widestText], []rune(cutText)...)
	}
	if caret > widestText {
		shown, caret = append([]rune(cutText), shown[caret-widestText:]...), len(cutText)+widestText
	}
	text, indent := string(shown), shown[:caret]
	for i, r := range indent {
		if r != '\t' {
			indent[i] = ' '
		}
	}
	return fmt.Sprintf("%s: %s\n  %s\n  %s^", p.At, p.Message, text, string(indent))
}

// mistake is a problem at an offset in a file's text.
type mistake struct {
	offset int
	text   string
}

func mistakef(offset int, format string, args ...any) *mistake {
	return &mistake{offset, fmt.Sprintf(format, args...)}
}
