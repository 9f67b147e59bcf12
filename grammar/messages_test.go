package grammar

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/golden"
)

// TestMessages loads each case with a table, and with an input and an output unless it has its own.
func TestMessages(t *testing.T) {
	golden.Run(t, "testdata/messages.txt", func(t *testing.T, input string) string {
		inFolder(t)
		write(t, "lines", "a\nb")
		end := "\nTable~HR.STAFF\n"
		if !strings.Contains(input, "input~") {
			end += "input~redo~logs\nDictionary~tables.sql\n"
		}
		if !strings.Contains(input, "output~") {
			end += "output~file~synch~-\n"
		}
		write(t, "load.ini", input+end)
		plan, err := Load("load.ini")
		if err != nil {
			return err.Error()
		}
		var notes []string
		for _, note := range plan.Notes {
			notes = append(notes, fmt.Sprintf("%s: note: %s", note.At, note.Text))
		}
		return strings.Join(notes, "\n")
	})
}

func TestEveryMessageHasATest(t *testing.T) {
	golden.HasEveryMessage(t, "reference.go", "The database connection", "Pace and log", retryDefault) // these are the manual's
}

func TestJavaMessages(t *testing.T) {
	inFolder(t)
	write(t, "wide", "a\x00")
	write(t, "escape", "a=1\nb=c:\\users")
	for name, want := range map[string]string{
		"wide":   "load.ini:1:2: cannot read this properties file: it holds zero bytes, so it is not text, or is UTF-16; save it as ISO-8859-1",
		"escape": `escape:2:1: this line has no name, or a \u without four hex digits; write NAME=VALUE, and a backslash as \\`,
	} {
		_, err := ReadJava(Path{name, Place{"load.ini", 1, 2}})
		same(t, fmt.Sprint(err), want)
	}
}
