package fuzz

import (
	"errors"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/redoload/redoload/grammar"
)

// FuzzControlFile starts from the examples.
func FuzzControlFile(f *testing.F) {
	examples, err := filepath.Glob("../../controlfiles/*.ini")
	must(f, err)
	comment := regexp.MustCompile(`(?m)^\s*[#!].*\n`)
	seeds := [][]byte{[]byte("Include~load.ini\n")}
	for _, path := range examples {
		seeds = append(seeds, comment.ReplaceAll(get(f, path), nil))
	}
	// A control file can have others read, so no path may begin at the root, at a variable or in the folder above.
	slashes, dir := regexp.MustCompile(`(?:sql|sqlserver|oracle|https?)://|\$\w*/*|[a-z0-9]/|/`), f.TempDir()
	Run(f, 40, seeds, func(t *testing.T, data []byte) {
		data = slashes.ReplaceAllFunc(data, func(found []byte) []byte {
			if found[0] == '/' || found[0] == '$' && found[len(found)-1] == '/' {
				return []byte("_")
			}
			return found
		})
		plan, err := grammar.Load(put(t, dir, "load.ini", data))
		if problems, _ := errors.AsType[grammar.Problems](err); (plan == nil) == (len(problems) == 0) || err != nil && err.Error() == "" {
			t.Fatalf("want a plan or problems, got %v, %v", plan, err)
		}
	})
}
