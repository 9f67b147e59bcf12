package grammar

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

func numbered(count int, format string) string {
	var b strings.Builder
	for i := range count {
		fmt.Fprintf(&b, format, i+1)
	}
	return b.String()
}

func TestLimits(t *testing.T) {
	inFolder(t)
	write(t, "large", "!"+strings.Repeat("x", maxFileSize-1))
	for i := 1; i <= maxIncludes+1; i++ {
		write(t, fmt.Sprint("empty", i), "")
	}
	for i := 1; i <= 4; i++ {
		if err := os.WriteFile(fmt.Sprint("large", i), []byte(strings.Repeat("!", maxFileSize)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	const total = "with it, all files and replacements together pass the limit of 4 MiB; divide the work among several loaders"
	for name, c := range map[string]struct{ text, want string }{
		"included files": {numbered(maxIncludes+1, "Include~empty%d\n"), "1001:9: more than 1000 files are included; join some of them"},
		"included text":  {numbered(5, "Include~large%d\n"), `4:9: cannot read "large4": ` + total},
		"replaced text":  {"State~" + strings.Repeat("${file:large}", 1000), "1:46: cannot make this replacement: " + total},
		"directives": {
			strings.Repeat("State\n", maxDirectives+9),
			"50001:1: there are more than 50000 directives; name tables with *, or divide them among several loaders",
		},
		"lines": {strings.Repeat("\n", 1_000_001), " the file has more than 1000000 lines; split it with Include"},
		"columns": {
			"MapExclude~m~" + numbered(maxColumns+1, "C%d,"),
			"1:14: this list has more than 4096 names, which is the most columns that a table has; shorten it",
		},
		"nesting": {
			"Filter~T~" + strings.Repeat("(", 5000), "1:110: parentheses and CASE nest more than 100 deep; flatten the expression",
		},
		"expression": {"Filter~T~'${file:large}'", "1:10: the expression is longer than 1048576 bytes; shorten it"},
	} {
		t.Run(name, func(t *testing.T) { same(t, headlines(mustRefuse(t, c.text+toFile)), c.want) })
	}
	mustLoad(t, strings.Repeat("Include~large\n", 9)+"MapExclude~m~"+numbered(maxColumns, "C%d,")+toFile)
}

func TestManyMistakesAreCutShort(t *testing.T) {
	inFolder(t)
	for _, text := range []string{
		numbered(500, "wrong%d\n"), "State~" + numbered(500, "${RL_UNSET%d}"), "Object~A.B~" + numbered(500, "x%d,"),
		numbered(500, "MapKey~wrong%d~A\n") + "Table~T\ninput~redo~a\nDictionary~b\noutput~file~~-",
	} {
		lines := strings.Split(mustRefuse(t, text).Error(), "\n")
		same(t, lines[3*maxProblems:], []string{"load.ini: there are more than 100 mistakes; correct these first, and see that this is the right file"})
	}
}

func TestALongLineIsShownAroundTheMistake(t *testing.T) {
	inFolder(t)
	ids := strings.Repeat("1,", 100)
	same(t, mustRefuse(t, "Object~A.B~"+ids+ids+strings.Repeat("x", 300)+toFile).Error(),
		`load.ini:1:412: an object id must be a whole number from 1 to 4294967295, in digits only, not "`+strings.Repeat("x", 200)+"...\"\n"+
			"  ..."+ids+strings.Repeat("x", 200)+"...\n"+strings.Repeat(" ", 205)+"^")
}

func TestPipesAndDevices(t *testing.T) {
	inFolder(t)
	if err := syscall.Mkfifo("pipe", 0o600); err != nil {
		t.Fatal(err)
	}
	same(t, headlines(mustRefuse(t, "Include~pipe\nState~${file:/dev/zero}\nInclude~/dev/null"+toFile)),
		`1:9: cannot read "pipe": it is a pipe that nothing writes to; name a file, or start the writer first`+"\n"+
			"2:7: cannot read the file that this ${file:...} names: it is a device; name a file")

	// A shell's <(command) is such a pipe.
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	go func() {
		defer w.Close()
		fmt.Fprintln(w, "piped")
	}()
	same(t, mustLoad(t, fmt.Sprintf("LoaderName~${file:/dev/fd/%d}", r.Fd())+toFile).Name, "piped")
}
