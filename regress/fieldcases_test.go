package regress

import (
	"bufio"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/oraclerig/tns"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/recorded"
	"github.com/redoload/redoload/regress/require"
	"github.com/redoload/redoload/regress/script"
)

func TestThePageOfFieldCasesNamesTestsThatExist(t *testing.T) {
	var code strings.Builder
	root := os.DirFS(recorded.Root())
	err := fs.WalkDir(root, ".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, "_test.go") {
			var text []byte
			text, err = fs.ReadFile(root, path)
			code.Write(text)
		}
		return err
	})
	page, unread := fs.ReadFile(root, "docs/field-cases.md")
	names := regexp.MustCompile(`\bTest[A-Z]\w*`).FindAllString(string(page), -1)
	if err != nil || len(names) == 0 {
		t.Fatal("no tests are named", err, unread)
	}
	for _, name := range names {
		if !strings.Contains(code.String(), "\nfunc "+name+"(") {
			t.Errorf("there is no %s", name)
		}
	}
}

// Numbers keep every digit, a year BC its era, and a DATE its wall clock, in the load and in the stream,
// whatever the zone of the loader's own host. The commit time follows the database's zone in January.
func TestValuesThroughTheLoadAndTheStream(t *testing.T) {
	result, err := script.Events(`SET time = '2026-01-20 08:00:00';
		CREATE TABLE shop.part (id NUMBER(20) PRIMARY KEY, amount NUMBER(24,4), made DATE, found DATE);
		INSERT INTO shop.part VALUES (90071992547409931, 12345678901234567.8901, DATE '2026-01-20 09:00:00', DATE '-0300-06-01'); COMMIT;
		INSERT INTO shop.part VALUES (90071992547409932, 12345678901234567.8901, DATE '2026-01-20 09:00:00', DATE '-0300-06-01'); COMMIT;`)
	if err != nil {
		t.Fatal(err)
	}
	madrid, _ := time.LoadLocation("Europe/Madrid")
	for _, zone := range []string{"UTC", "Asia/Tokyo"} {
		t.Setenv("TZ", zone)
		m := newMining(t, oraclerig.Options{Zone: madrid}, result.Tables, result.Events[0])
		m.control(toFile, "Table~SHOP.PART", "oracle~timezone~Europe/Madrid")
		for range 2 {
			m.playCommits(1)
			m.run().Want(t, 0)
		}
		const rest = `,"AMOUNT":12345678901234567.8901,"MADE":"2026-01-20T09:00:00","FOUND":"-0299-06-01T00:00:00"}`
		loaded, streamed, _ := strings.Cut(m.Read("changes.jsonl"), "\n")
		if !strings.Contains(loaded, `"op":"read"`) || !strings.Contains(loaded, `{"ID":90071992547409931`+rest) ||
			!strings.Contains(streamed, `{"ID":90071992547409932`+rest) || !strings.Contains(streamed, `"commit_time":"2026-01-20T08:00:01Z"`) {
			t.Fatalf("with TZ=%s:\n%s\n%s", zone, loaded, streamed)
		}
	}
}

// A large transaction is open while small ones commit. The loader has far less memory than that takes.
func TestMinedTransactionLargerThanMemory(t *testing.T) {
	rows := require.Size(150_000, 5_000_000)
	for outcome, want := range map[int]int{7: rows + rows/1000, 36: rows / 1000} {
		f := program.NewFolder(t)
		file, err := os.Create(f.Path("rows.csv"))
		f.Must(err)
		out := bufio.NewWriter(file)
		row := func(slot, code, id int) {
			fmt.Fprintf(out, "%d,1,%d,1,%d,", id+1, slot, code)
			if code == 1 {
				fmt.Fprintf(out, `"insert into ""SHOP"".""PART""(""ID"",""NAME"") values ('%d','%0200d')"`, id, id)
			}
			fmt.Fprintln(out)
		}
		fmt.Fprintln(out, "SCN,XIDUSN,XIDSLT,XIDSQN,OPERATION_CODE,SQL_REDO")
		row(1, 6, 0)
		for id := range rows {
			if row(1, 1, id); id%1000 == 0 {
				row(2, 6, id)
				row(2, 1, id)
				row(2, 7, id)
			}
		}
		row(1, outcome, rows)
		f.Must(out.Flush())
		f.Must(file.Close())
		f.Write("load.ini", "input~logminer~rows.csv", "Table~SHOP.PART", "Memory~1MiB", "output~file~synch~-")
		cmd := f.Command("run", "load.ini")
		var report strings.Builder
		cmd.Stderr = &report
		pipe, err := cmd.StdoutPipe()
		f.Must(err)
		f.Must(cmd.Start())
		lines, peak := 0, 0
		for scanner := bufio.NewScanner(pipe); scanner.Scan(); lines++ {
			if lines%10_000 == 9_999 {
				peak = max(peak, peakMiB(cmd.Process.Pid))
			}
		}
		if err := cmd.Wait(); err != nil || lines != want || peak > 64 {
			t.Fatalf("%v: %d messages, want %d; %d MiB\n%s", err, lines, want, peak, &report)
		}
		t.Logf("%d messages, %d MiB at the most", lines, peak)
		if left, _ := os.ReadDir(f.Path("load.state")); strings.Contains(fmt.Sprint(left), "spill") {
			t.Fatalf("left behind: %v", left)
		}
	}
}

// peakMiB is the most memory that a process has had, or 0 where the system does not say.
func peakMiB(pid int) (mib int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &mib)
	return mib >> 10
}

func TestTwoWayTLSWithAWallet(t *testing.T) {
	result, err := script.Events(shopPart + "INSERT INTO shop.part VALUES (1, 'nut'); COMMIT;")
	if err != nil {
		t.Fatal(err)
	}
	authority, err := tns.NewAuthority()
	if err != nil {
		t.Fatal(err)
	}
	config, err := authority.ServerTLS(true)
	if err != nil {
		t.Fatal(err)
	}
	m := newMining(t, oraclerig.Options{TLS: config}, result.Tables, result.Events[0])
	m.Must(os.Mkdir(m.Path("wallet"), 0o700))
	m.Must(authority.WriteWallet(m.Path("wallet"), true))
	m.playAll()
	m.control(toSQLite, "Table~SHOP.PART", "oracle~tls~one-way")
	m.run().Want(t, 1, "certificate")
	m.control(toSQLite, "Table~SHOP.PART", "oracle~tls~two-way", "oracle~wallet~wallet")
	m.run().Want(t, 0)
	m.wantTables("table PART\n1|'nut'\n")
}
