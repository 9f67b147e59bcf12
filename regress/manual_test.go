package regress

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
)

func TestTheReadmeHasAPageForEverySourceAndTarget(t *testing.T) {
	kinds := regexp.MustCompile("(?m)^\\| `((?:in|out)put~\\w+)").FindAllStringSubmatch(grammar.Reference(), -1)
	if len(kinds) == 0 {
		t.Fatal("the reference has no input or output")
	}
	for _, kind := range kinds {
		if !regexp.MustCompile("(?m)^\\|[^|]*`" + kind[1] + "`[^|]*\\|.*\\]\\(docs/").MatchString(page(t, "README.md")) {
			t.Errorf("the README names no page for %s", kind[1])
		}
	}
}

func hasHeading(text, anchor string) bool {
	signs := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(text, -1) {
		if strings.ReplaceAll(signs.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestLinksLeadSomewhereAndToEveryPage(t *testing.T) {
	code, link := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`"), regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	reached := map[string]bool{"README.md": true}
	for waiting := []string{"README.md"}; len(waiting) > 0; waiting = waiting[1:] {
		from := waiting[0]
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(page(t, from), ""), -1) {
			to := from
			if match[1] != "" {
				to = path.Join(path.Dir(from), match[1])
			}
			if _, err := os.Stat("../" + to); err != nil || match[2] != "" && !hasHeading(page(t, to), match[2]) {
				t.Errorf("%s has the dead link %s", from, match[0][1:])
			} else if strings.HasSuffix(to, ".md") && !reached[to] {
				reached[to], waiting = true, append(waiting, to)
			}
		}
	}
	pages, _ := fs.Glob(os.DirFS(".."), "docs/*.md")
	for _, name := range pages {
		if !reached[name] {
			t.Errorf("no link leads from the README to %s", name)
		}
	}
}
