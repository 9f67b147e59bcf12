package main

import (
	"go/parser"
	"go/token"
	"strings"
	"testing"
)

func TestThePlantedBugsStillApply(t *testing.T) {
	for _, b := range bugs() {
		s := defaults()
		s.pair, s.fault = b.pair, b.fault
		source, err := b.patched()
		if err == nil {
			_, err = parser.ParseFile(token.NewFileSet(), b.file, source, 0)
		}
		if err == nil {
			_, err = s.pairs()
		}
		if err != nil {
			t.Errorf("%s: %v", b.name, err)
		}
	}
}

func TestAPatchThatDoesNotApplyFails(t *testing.T) {
	for _, right := range []string{"words that the file lacks", "return"} {
		b := bugs()[0]
		b.right = right
		if _, err := b.build(t.Context(), t.TempDir()); err == nil || !strings.Contains(err.Error(), "not once") {
			t.Errorf("%q: got %v", right, err)
		}
	}
}
