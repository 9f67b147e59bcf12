package grammar

import (
	"path/filepath"
	"testing"
)

func TestEveryDirectiveIsInACase(t *testing.T) {
	paths, _ := filepath.Glob("../regress/cases/*/load.ini")
	used := map[string]bool{}
	for _, path := range paths {
		file, err := newReading().openSource(path)
		if err != nil {
			t.Fatal(err)
		}
		d := newDraft(file)
		d.read(file)
		for _, l := range d.lines {
			if l.directive != nil && len(l.mistakes) == 0 {
				used[l.directive.keywords] = true
			}
		}
	}
	for _, d := range newDraft(&source{}).directives {
		if !used[d.keywords] {
			t.Errorf("no folder in regress/cases has a line %s", d.keywords)
		}
	}
}
