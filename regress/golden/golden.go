// Package golden keeps the messages that users read in files, and finds those that no test has.
package golden

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Updating reports whether the test has a flag -update, and it is set.
func Updating() bool {
	update := flag.Lookup("update")
	return update != nil && update.Value.String() == "true"
}

// Run checks a file of cases with an empty line between them. A case is lines of input, then
// what run gives for them, with "> " before each line. With -update, it writes the latter.
func Run(t *testing.T, path string, run func(t *testing.T, input string) string) {
	path, err := filepath.Abs(path) // run may change the folder
	if err != nil {
		t.Fatal(err)
	}
	var cases []string
	for want := range strings.SplitSeq(strings.TrimSuffix(read(t, path), "\n"), "\n\n") {
		input, _, _ := strings.Cut(want, "\n> ")
		got := input + "\n> " + strings.ReplaceAll(run(t, input), "\n", "\n> ")
		if cases = append(cases, got); got != want && !Updating() {
			t.Errorf("%s (-want +got):\n%s", path, cmp.Diff(want, got))
		}
	}
	if Updating() {
		if err := os.WriteFile(path, []byte(strings.Join(cases, "\n\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// HasEveryMessage fails for each message in the package's code whose words are neither in its tests
// nor in its testdata. A message is any text of three words or more, but for the manual's.
// An exemption is the start of a text, or the name of a file.
func HasEveryMessage(t *testing.T, exempt ...string) {
	var code []string
	var tested strings.Builder
	sources, _ := filepath.Glob("*.go")
	data, _ := filepath.Glob("testdata/*.txt")
	for _, path := range sources {
		if strings.HasSuffix(path, "_test.go") {
			eachText(t, path, func(_ token.Position, text string) { tested.WriteString(text) })
		} else {
			code = append(code, path)
		}
	}
	for _, path := range data {
		tested.WriteString(read(t, path))
	}
	sentence, verb := regexp.MustCompile(`[a-z]+ [a-z]+ [a-z]+`), regexp.MustCompile(`%[\[\]\d.#+]*[a-zA-Z%]`)
	for _, path := range code {
		eachText(t, path, func(at token.Position, text string) {
			if slices.ContainsFunc(exempt, func(e string) bool { return e == path || strings.HasPrefix(text, e) }) {
				return
			}
			for _, words := range verb.Split(text, -1) {
				if sentence.MatchString(text) && !strings.Contains(tested.String(), words) {
					t.Errorf("%s: no test has this message; add a case to the package's testdata/messages.txt, and run its tests with -update: %s", at, text)
					return
				}
			}
		})
	}
}

func eachText(t *testing.T, path string, visit func(token.Position, string)) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.KeyValueExpr:
			key, named := node.Key.(*ast.Ident)
			return !named || key.Name != "meaning" && key.Name != "otherwise"
		case *ast.BasicLit:
			if text, err := strconv.Unquote(node.Value); err == nil {
				visit(files.Position(node.Pos()), text)
			}
		}
		return true
	})
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
