package limits

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"

	"github.com/redoload/redoload/regress/constants"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/require"
)

func TestMain(m *testing.M) { program.Main(m) }

// limit is a row of the page, and a way to reach it.
type limit struct {
	// row begins the row's first cell. constant is "PATH NAME" in the product, and else is figure a library's.
	row, constant string
	figure        int
	// write makes the input with something of this size. A first transaction comes before that, and a second with it.
	write func(s *site, size int)
	// exit and says are the refusal's.
	exit int
	says []string
	// large says which of the two runs need the full size, and memory is then their cap in MiB.
	large  runs
	memory int
	// anew says that the run at the limit needs a folder of its own. onlyPast leaves it out.
	anew, onlyPast bool
	// idle is how many SCNs without a commit lie before the second transaction's.
	idle uint64
}

type runs int

const (
	atLimit runs = iota + 1
	both
)

func (l limit) value(t *testing.T) int {
	t.Helper()
	if path, name, named := strings.Cut(l.constant, " "); named {
		return constants.Value(t, path, name)
	}
	return l.figure
}

func allLimits() []limit { return slices.Concat(controlLimits(), sourceLimits(), targetLimits()) }

func isFull() bool { return require.Size(0, 1) == 1 }

func TestEachLimit(t *testing.T) {
	for _, l := range allLimits() {
		t.Run(l.row, func(t *testing.T) {
			if l.large == both && !isFull() {
				t.Skip("needs REDOLOAD_TEST_SIZE=full")
			}
			s, size := newSite(t), l.value(t)
			l.write(s, 0)
			s.run().Want(t, 0)
			before := s.position()
			if l.large == both {
				s.raiseCaps(l.memory)
			}

			l.write(s, size+1)
			s.run().Want(t, l.exit, l.says...)
			if after := s.position(); after < before || after > before+l.idle || before == 0 {
				t.Fatalf("the position went from SCN %d to %d", before, after)
			}
			if l.onlyPast || l.large == atLimit && !isFull() {
				return
			}

			if l.anew {
				s = newSite(t)
			}
			if l.large != 0 {
				s.raiseCaps(l.memory)
			}
			l.write(s, size)
			s.run().Want(t, 0)
			s.wantBoth()
		})
	}
}

func TestThePageHasTheFiguresOfTheCode(t *testing.T) {
	page, err := os.ReadFile("../../docs/limits.md")
	if err != nil {
		t.Fatal(err)
	}
	limits := append(allLimits(), limit{row: "An answer of a [service]", constant: "targets/api/service.go longestReason"},
		limit{row: "A value in an SQL target", constant: "targets/sqldb/values.go maxValue"})
	seen := 0
	for _, row := range regexp.MustCompile(`(?m)^\| (.*) \| [^\d\n]*(\d[\d,]*)( [KMG]iB)?.*\|$`).FindAllStringSubmatch(string(page), -1) {
		stated, err := humanize.ParseBytes(row[2] + row[3])
		tried := false
		for _, l := range limits {
			if !strings.HasPrefix(row[1], l.row) {
				continue
			}
			if tried, seen = true, seen+1; err != nil || int(stated) != l.value(t) {
				t.Errorf("%s: the page says %s%s, and the code %d", row[1], row[2], row[3], l.value(t))
			}
		}
		if !tried {
			t.Errorf("%s: no test tries it", row[1])
		}
	}
	if seen != len(limits) {
		t.Errorf("the page has rows for %d of the %d limits that are tried", seen, len(limits))
	}
}

// site is a folder with the control file load.ini.
type site struct {
	*program.Folder
	t *testing.T
	// memory is in MiB. seconds are of CPU time, which does not grow when the machine is busy.
	memory, seconds int
	// servers has the lines that name those of the test, once they run.
	servers []string
	// padding is the size to which the registry's answers are filled.
	padding func(size int)
}

func newSite(t *testing.T) *site {
	return &site{Folder: program.NewFolder(t), t: t, memory: 512, seconds: 20}
}

func (s *site) raiseCaps(memory int) { s.memory, s.seconds = cmp.Or(memory, s.memory), 300 }

// run runs the loader under the caps. The limit on data counts the stack of each thread, so their number is held down.
func (s *site) run() program.Result {
	s.t.Helper()
	caps := fmt.Sprintf(`ulimit -d %d && ulimit -t %d && exec "$0" run load.ini`, s.memory<<10, s.seconds)
	cmd := exec.CommandContext(s.t.Context(), "sh", "-c", caps, s.Command().Path)
	cmd.Dir, cmd.Env = s.Dir, append(os.Environ(), "GOMAXPROCS=2")
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	s.t.Logf("%v after %v of CPU time", cmd.ProcessState, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	if len(output) > 16<<10 {
		s.t.Fatalf("it printed %d bytes:\n%.2000s", len(output), output)
	}
	return program.Result{Stderr: string(output), Exit: cmd.ProcessState.ExitCode()}
}

// position returns the SCN in the state folder. It does not need the control file to be sound.
func (s *site) position() uint64 {
	s.t.Helper()
	var stored struct {
		Position struct{ Position struct{ SCN uint64 } }
	}
	s.Must(json.Unmarshal([]byte(s.Read("load.state/position.json")), &stored))
	return stored.Position.Position.SCN
}

// wantBoth wants the row of each transaction once, where the output is a file.
func (s *site) wantBoth() {
	s.t.Helper()
	if s.servers != nil {
		if scn := s.position(); scn != secondCommit {
			s.t.Fatalf("the position is at SCN %d", scn)
		}
		return
	}
	lines := strings.Split(s.Read("out.jsonl"), "\n")
	if len(lines) != 3 || !strings.Contains(lines[0], `"nut"`) || !strings.Contains(lines[1], `"bolt"`) {
		s.t.Fatalf("the output has %d lines: %.1000s", len(lines)-1, lines)
	}
}

// repeated is a text so many times over.
type repeated struct {
	text  string
	times int
}

// fill writes a file of strings and repeated ones.
func (s *site) fill(name string, parts ...any) {
	s.t.Helper()
	file, err := os.Create(s.Path(name))
	s.Must(err)
	defer file.Close()
	out := bufio.NewWriter(file)
	for _, part := range parts {
		r, is := part.(repeated)
		if !is {
			r = repeated{fmt.Sprint(part), 1}
		}
		batch := max(1, 64<<10/max(len(r.text), 1))
		for text, left := strings.Repeat(r.text, min(batch, r.times)), r.times; left > 0; left -= batch {
			_, _ = out.WriteString(text[:min(left, batch)*len(r.text)]) // Flush tells
		}
	}
	s.Must(out.Flush())
}

func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i+1)
	}
	return text.String()
}

const (
	fromRows = "input~logminer~rows~committed\nTable~SHOP.PART\n"
	toFile   = "output~file~synch~out.jsonl\n"
	// baseDirectives counts those of the two.
	baseDirectives = 3

	insertNut    = `insert into "SHOP"."PART"("ID","NAME") values ('1','nut');`
	insertBolt   = `insert into "SHOP"."PART"("ID","NAME") values ('2','bolt');`
	secondCommit = 20

	createPart = "CREATE TABLE shop.part (id NUMBER PRIMARY KEY, name VARCHAR2(40)"
)

func cell(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }

func firstRow() string { return "SCN,CSF,SQL_REDO\n10,0," + cell(insertNut) + "\n" }

// plain writes a control file with these further lines, and saved rows: both, unless size is 0.
func (s *site) plain(size int, lines ...any) {
	s.fill("load.ini", append([]any{fromRows, toFile}, lines...)...)
	s.fill("rows", firstRow(), repeated{"20,0," + cell(insertBolt) + "\n", min(size, 1)})
}
