package regress

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
)

// literalText returns the text of a string literal, or of a sum of them.
func literalText(node ast.Node) (text string) {
	if sum, ok := node.(*ast.BinaryExpr); ok && sum.Op == token.ADD {
		return literalText(sum.X) + literalText(sum.Y)
	} else if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
		text, _ = strconv.Unquote(literal.Value)
	}
	return text
}

// productTexts returns the string literals of the product's code, a line for each.
func productTexts(t *testing.T) string {
	var texts strings.Builder
	for _, top := range []string{"cmd", "grammar", "loader", "targets"} {
		err := fs.WalkDir(os.DirFS(".."), top, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), name, page(t, name), parser.SkipObjectResolution)
			for node := range ast.Preorder(file) {
				if text := literalText(node); text != "" {
					texts.WriteString(text + "\n")
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return texts.String()
}

func TestTheRunbookQuotesWhatTheProgramSays(t *testing.T) {
	texts := productTexts(t)
	entries := regexp.MustCompile("(?m)^\\| `(.*?)` \\|").FindAllStringSubmatch(page(t, "docs/runbook.md"), -1)
	if len(entries) == 0 {
		t.Fatal("the runbook has no entries")
	}
	for _, entry := range entries {
		for words := range strings.SplitSeq(entry[1], "`, `") {
			if !regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(words), "…", "%.*")).MatchString(texts) {
				t.Errorf("the runbook has %q, which no message says", words)
			}
		}
	}
}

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
