package regress

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/avrocheck"
	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/require"
	"github.com/redoload/redoload/regress/script"
)

// consume moves each file that appears in out to taken, until stop, which returns
// each one's content as it was at that moment, unpacked by the gzip or zstd program.
func (l *load) consume() (stop func() map[string][]byte) {
	l.Must(os.MkdirAll(l.Path("taken"), 0o700))
	files, ending, ended := map[string][]byte{}, make(chan bool), make(chan bool)
	sweep := func() {
		entries, _ := os.ReadDir(l.Path("out"))
		for _, entry := range entries {
			if name := entry.Name(); name[0] != '.' {
				data, err := os.ReadFile(l.Path("out/" + name))
				if err != nil || files[name] != nil || os.Rename(l.Path("out/"+name), l.Path("taken/"+name)) != nil {
					l.t.Errorf("%s came twice, or went away (%v)", name, err)
				}
				files[name] = data
			}
		}
	}
	go func() {
		defer close(ended)
		for last := false; !last; sweep() {
			select {
			case <-ending:
				last = true
			case <-l.t.Context().Done():
				return
			case <-time.After(2 * time.Millisecond):
			}
		}
	}()
	l.t.Cleanup(func() { <-ended })
	return func() map[string][]byte {
		close(ending)
		<-ended
		for name, data := range files {
			files[name] = l.unpack(name, data)
		}
		return files
	}
}

func (l *load) unpack(name string, data []byte) []byte {
	packer := map[string]string{".gz": "gzip", ".zst": "zstd"}[filepath.Ext(name)]
	if packer == "" {
		return data
	}
	return l.filter(data, require.Program(l.t, packer, "install the "+packer+" package"), "-dc")
}

func (l *load) filter(input []byte, program string, args ...string) []byte {
	l.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		l.t.Fatalf("%s: %v: %.2000s", program, err, &stderr)
	}
	return output
}

// xmlChanges validates a document, and gives the table, SCN and place in its transaction of each change.
func (l *load) xmlChanges(document []byte) (changes []string) {
	l.filter(document, require.Program(l.t, "xmllint", "install the libxml2-utils package"), "--noout", "--schema", "../docs/messages.xsd", "-")
	for _, found := range regexp.MustCompile(`<change [^>]* table="(\w+)"[^>]* scn="(\d+)"[^>]* seq="(\d+)"`).FindAllSubmatch(document, -1) {
		changes = append(changes, fmt.Sprintf("%s %s %s", found[1], found[2], found[3]))
	}
	return changes
}

// wantChanges compares with the model. Where the files are by table, only the order within each table counts.
func (l *load) wantChanges(got []string, byTable bool) {
	l.t.Helper()
	var want []string
	for c := range l.workload.Changes() {
		want = append(want, fmt.Sprint(c.Table.Name, " ", c.SCN, " ", c.Seq))
	}
	if byTable {
		for _, list := range [][]string{got, want} {
			slices.SortStableFunc(list, func(a, b string) int { return strings.Compare(strings.Fields(a)[0], strings.Fields(b)[0]) })
		}
	}
	if !slices.Equal(got, want) {
		l.t.Fatalf("the files have %d changes, and the model %d; they begin %q and %q", len(got), len(want), got[:min(3, len(got))], want[:3])
	}
}

func TestKillsLeaveEachChangeOnceInRotatedFiles(t *testing.T) {
	for name, test := range map[string]struct {
		output string
		check  func(l *load, files [][]byte)
	}{
		"JSON": {"{date}-{n}.jsonl.gz", func(l *load, files [][]byte) {
			l.Must(expect.Lines(bytes.NewReader(slices.Concat(files...)), l.workload.Changes()))
		}},
		"XML": {"{table}.xml.zst~transaction~XML", func(l *load, files [][]byte) {
			var got []string
			for _, file := range files {
				got = append(got, l.xmlChanges(file)...)
			}
			l.wantChanges(got, true)
		}},
		"Avro": {"all.avro~record~Avro", func(l *load, files [][]byte) {
			var got []string
			java := avrocheck.Start(l.t)
			for _, file := range files {
				for _, record := range java.File(l.t, file) {
					got = append(got, fmt.Sprint(record["table"], " ", record["scn"], " ", record["seq"]))
				}
			}
			l.wantChanges(got, false)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			rows, options := require.Size(4000, 200_000), redolog.Awkward(11)
			options.LogSize = int64(rows) * 16
			output := []string{"output~file~synch~out/" + test.output, "Checkpoint~50"}
			l := newLoad(t, model.Awkward(11, rows), options, append(output, fmt.Sprint("file~rotate~", require.Size(40_000, 500_000)))...)
			stop := l.consume()
			l.runWithKills(require.Size(8, 40))
			l.edit(append(output, "file~rotate~~1ms")...)
			l.run().Want(t, 0)
			taken := stop()
			if left, _ := filepath.Glob(l.Path("out/.*.part")); len(left) > 0 || len(taken) < 5 {
				t.Fatalf("%d files were finished, and %q were not", len(taken), left)
			}
			var files [][]byte
			for _, name := range slices.Sorted(maps.Keys(taken)) {
				files = append(files, taken[name])
			}
			test.check(l, files)
		})
	}
}

func TestAFullDiskLosesAndRepeatsNothing(t *testing.T) {
	// Each limit makes a run that lacks space, and a way to give it.
	for name, limit := range map[string]func(l *load) (run *exec.Cmd, fact string, free func()){
		"tmpfs": func(l *load) (*exec.Cmd, string, func()) {
			if output, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=64k", "tmpfs", l.Path("out")).CombinedOutput(); err != nil {
				l.t.Skipf("this user cannot mount a small file system, so only the size limit is tested: %s", output)
			}
			l.t.Cleanup(func() { l.filter(nil, "umount", l.Path("out")) })
			return l.Command("run", "load.ini"), "no space left", func() { l.filter(nil, "mount", "-o", "remount,size=32m", l.Path("out")) }
		},
		"size limit": func(l *load) (*exec.Cmd, string, func()) {
			cmd := l.Command("run", "load.ini")
			cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 64 && exec "$@"`, "sh"}, cmd.Args...)
			return cmd, "file too large", func() {}
		},
	} {
		for _, path := range []string{"all.xml", "{n}.xml.gz"} {
			t.Run(name+", "+path, func(t *testing.T) {
				l := smallLoad(t, "output~file~synch~out/"+path+"~record~XML", "Checkpoint~1")
				l.Must(os.Mkdir(l.Path("out"), 0o700))
				run, fact, free := limit(l)
				output, _ := run.CombinedOutput()
				if run.ProcessState.ExitCode() != 1 || !bytes.Contains(output, []byte(fact)) || !bytes.Contains(output, []byte("free space")) {
					t.Fatalf("%s\n%s", run.ProcessState, output)
				}
				if path == "all.xml" && len(l.xmlChanges([]byte(l.Read("out/all.xml")))) == 0 {
					t.Fatal("the disk was full before the first checkpoint")
				}
				free()
				l.edit("output~file~synch~out/" + path + "~record~XML")
				l.run().Want(t, 0)
				names, _ := filepath.Glob(l.Path("out/[^.]*"))
				var changes []string
				for _, name := range names {
					changes = append(changes, l.xmlChanges(l.unpack(name, []byte(l.Read("out/"+filepath.Base(name)))))...)
				}
				l.wantChanges(changes, false)
			})
		}
	}
}

func TestARunThatMeetsAGapFinishesItsFile(t *testing.T) {
	l := smallLoad(t, "output~file~synch~out/{n}.jsonl")
	l.hide(l.logs[3])
	l.run().Want(t, 1, "gap in the logs")
	first := l.Read("out/00000001.jsonl")
	l.show(l.logs[3])
	l.run().Want(t, 0)
	l.Must(expect.Lines(strings.NewReader(first+l.Read("out/00000002.jsonl")), l.workload.Changes()))
}

func TestARunThatMeetsARowItCannotWriteFinishesItsFile(t *testing.T) {
	f := program.NewFolder(t)
	dictionary, err := script.Render(shopPart+`INSERT INTO shop.part VALUES (1, 'nut'); COMMIT;
		SET logging = minimal; UPDATE shop.part SET name = 'bolt'; COMMIT;`, f.Path("logs"))
	f.Must(err)
	f.Write("dictionary.sql", dictionary)
	f.Write("load.ini", "input~redo~logs\nDictionary~dictionary.sql\nObject~SHOP.PART~70001\nTable~SHOP.PART\n"+
		"output~file~synch~{n}.sql~record~SQL\nCheckpoint~1\n")
	f.Run("run", "load.ini").Want(t, 1, "does not hold its key")
	if got := f.Read("00000001.sql"); strings.Count(got, "'nut'") != 1 || strings.Contains(got, "bolt") {
		t.Fatal(got)
	}
}

func TestFilesEndWhileTheSourceIsIdle(t *testing.T) {
	const sql = shopPart + "INSERT INTO shop.part VALUES (1, 'nut'); COMMIT;"
	follow := func(m *mining, reached func() bool) (int, string) {
		var stderr strings.Builder
		cmd := m.Command("run", "--follow", "load.ini")
		cmd.Stderr = &stderr
		m.Must(cmd.Start())
		m.waitFor("the file", reached)
		m.Must(cmd.Process.Signal(syscall.SIGTERM))
		_ = cmd.Wait() // the exit code tells
		return cmd.ProcessState.ExitCode(), stderr.String()
	}
	m := played(t, sql, "output~file~synch~{n}.jsonl", "file~rotate~~300ms", "Checkpoint~10~50ms")
	if exit, stderr := follow(m, func() bool { return strings.Contains(m.Read("00000001.jsonl"), "nut") }); exit != 0 {
		t.Fatal(stderr)
	}

	// Without an age the file ends with the run, and a failure there is not hidden by the signal.
	m = played(t, sql, "output~file~synch~{n}.jsonl")
	if exit, stderr := follow(m, func() bool {
		working, _ := filepath.Glob(m.Path(".*.part"))
		return len(working) > 0 && os.Mkdir(m.Path("00000001.jsonl"), 0o700) == nil
	}); exit != 1 || !strings.Contains(stderr, "is in the way") {
		t.Fatalf("exit %d\n%s", exit, stderr)
	}
}

func TestDDLUnderCSV(t *testing.T) {
	const sql = shopPart + `INSERT INTO shop.part VALUES (1, 'nut'); COMMIT;
		ALTER TABLE shop.part ADD (qty NUMBER(10)); INSERT INTO shop.part VALUES (2, 'bolt', 7); COMMIT;`
	check := func(before, after string) {
		t.Helper()
		if strings.Count(before+after, "nut") != 1 || strings.Count(before+after, "bolt") != 1 ||
			!regexp.MustCompile(`(?s)QTY.*bolt`).MatchString(after) || strings.Contains(before, "QTY") {
			t.Fatalf("got\n%s\nand\n%s", before, after)
		}
	}
	m := played(t, sql, "output~file~synch~{table}-{n}.csv~record~CSV")
	m.run().Want(t, 0)
	check(m.Read("PART-00000001.csv"), m.Read("PART-00000002.csv"))

	m = played(t, sql, "output~file~synch~part.csv~record~CSV")
	m.run().Want(t, 1, "another CSV header", "redoload position load.ini --accept")
	m.Must(os.Rename(m.Path("part.csv"), m.Path("old.csv")))
	m.Succeed("position", "load.ini", "--accept")
	m.run().Want(t, 0)
	check(m.Read("old.csv"), m.Read("part.csv"))

	m = played(t, sql, "output~file~synch~-~record~CSV")
	first := m.run()
	first.Want(t, 1, "run again")
	check(first.Stdout, m.Succeed("run", "load.ini").Stdout)
}
