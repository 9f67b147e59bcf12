package regress

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// literalText returns the text of a string literal, or of a sum of them with %s for each other term.
func literalText(node ast.Node) string {
	if sum, ok := node.(*ast.BinaryExpr); ok && sum.Op == token.ADD {
		return literalText(sum.X) + literalText(sum.Y)
	} else if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
		text, _ := strconv.Unquote(literal.Value)
		return text
	}
	return "%s"
}

// productFiles yields the parsed files of the product by their paths.
func productFiles(t *testing.T, folders ...string) iter.Seq2[string, *ast.File] {
	files := map[string]*ast.File{}
	for _, top := range folders {
		err := fs.WalkDir(os.DirFS(".."), top, func(name string, _ fs.DirEntry, err error) error {
			if err == nil && strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
				files[name], err = parser.ParseFile(token.NewFileSet(), name, page(t, name), parser.SkipObjectResolution)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return maps.All(files)
}

// runbookEntries returns a pattern for each of the phrases that the tables in a text start with.
func runbookEntries(t *testing.T, text string) map[string]*regexp.Regexp {
	entries := map[string]*regexp.Regexp{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(.*?)` \\|").FindAllStringSubmatch(text, -1) {
		for words := range strings.SplitSeq(row[1], "`, `") {
			entries[words] = regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(words), "…", "%.*"))
		}
	}
	if len(entries) == 0 {
		t.Fatal("the runbook has no entries")
	}
	return entries
}

func TestTheRunbookQuotesWhatTheProgramSays(t *testing.T) {
	var texts []string
	for _, file := range productFiles(t, "cmd", "grammar", "loader", "targets") {
		for node := range ast.Preorder(file) {
			if text := literalText(node); text != "%s" {
				texts = append(texts, text)
			}
		}
	}
	for words, entry := range runbookEntries(t, page(t, "docs/runbook.md")+page(t, "docs/warnings.md")) {
		if !slices.ContainsFunc(texts, entry.MatchString) {
			t.Errorf("the runbook has %q, which no message says", words)
		}
	}
}

// pageFor returns the page for the stop or the warning that a call makes, itself or as one of the packages' shorthands, or "".
func pageFor(call *ast.CallExpr) string {
	switch name := types.ExprString(call.Fun); {
	case regexp.MustCompile(`(^slog\.Warn|^slog\.Error|\bwarn)$`).MatchString(name):
		return "docs/warnings.md"
	case regexp.MustCompile(`(^change\.Stopf|^change\.Errorf|\.stop|\bmisconfigured|\bunclear|\bReject)$`).MatchString(name):
		return "docs/runbook.md"
	}
	return ""
}

// ownTexts returns the literals of a message that have three words beside those that name a place.
// Those of a message that has none are what a function of the package returns, if it calls one.
func ownTexts(message ast.Node, functions map[string][]*ast.FuncDecl) (texts []string) {
	words, called := regexp.MustCompile(`(^|[^%\w])[a-zA-Z]{2,}`), []*ast.FuncDecl{}
	place := regexp.MustCompile(`\b(at SCN|commit SCN|block|offset|transaction|the column|of) %`)
	ast.Inspect(message, func(node ast.Node) bool {
		if call, ok := node.(*ast.CallExpr); ok {
			name := types.ExprString(call.Fun)
			called = append(called, functions[name[strings.LastIndex(name, ".")+1:]]...)
		}
		text := literalText(node)
		if len(words.FindAllString(place.ReplaceAllString(text, "%"), 3)) == 3 {
			texts = append(texts, text)
		}
		return text == "%s" || text == "%s%s"
	})
	if len(texts) > 0 {
		return texts
	}
	for _, function := range called {
		texts = append(texts, ownTexts(function.Body, nil)...)
	}
	return texts
}

// A message that only frames another, as "%s: %w" does, is found by the words of that one.
func TestTheRunbookHasEveryStopAndWarning(t *testing.T) {
	entries, files, seen := map[string][]*regexp.Regexp{}, productFiles(t, "cmd", "loader", "targets"), 0
	for _, name := range []string{"docs/runbook.md", "docs/warnings.md"} {
		entries[name] = slices.Collect(maps.Values(runbookEntries(t, page(t, name))))
	}
	functions := map[string]map[string][]*ast.FuncDecl{}
	for name, file := range files {
		if functions[path.Dir(name)] == nil {
			functions[path.Dir(name)] = map[string][]*ast.FuncDecl{}
		}
		for _, declared := range file.Decls {
			if f, ok := declared.(*ast.FuncDecl); ok && f.Body != nil && f.Type.Results.NumFields() == 1 && types.ExprString(f.Type.Results.List[0].Type) == "string" {
				functions[path.Dir(name)][f.Name.Name] = append(functions[path.Dir(name)][f.Name.Name], f)
			}
		}
	}
	for name, file := range files {
		for node := range ast.Preorder(file) {
			call, ok := node.(*ast.CallExpr)
			if !ok || pageFor(call) == "" {
				continue
			}
			texts := ownTexts(call, functions[path.Dir(name)])
			found := func(entry *regexp.Regexp) bool { return slices.ContainsFunc(texts, entry.MatchString) }
			if seen += len(texts); len(texts) > 0 && !slices.ContainsFunc(entries[pageFor(call)], found) {
				t.Errorf("%s: %s has no entry for %q", name, pageFor(call), texts)
			}
		}
	}
	if seen == 0 {
		t.Fatal("no message was found")
	}
}
