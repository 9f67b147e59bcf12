package expression

import (
	"testing"

	"github.com/redoload/redoload/regress/golden"
)

func TestEveryMessageHasATest(t *testing.T) {
	// The lexer has a rule for any character, and the second is an entry in the table of functions.
	golden.HasEveryMessage(t, "the expression cannot be read", "number or date")
}
