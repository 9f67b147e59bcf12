package regress

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/require"
)

// lobLoad is a workload with the table DOCS. A checkpoint defines that, as only such a dictionary shows how XMLTYPE is stored.
func lobLoad(t *testing.T, work model.Options, options redolog.Options, lines ...string) *load {
	t.Helper()
	work.Tables, work.Keyless = 1, false
	l := newLoad(t, withLOBs(work), options, append(lines, "Dictionary~docs.json")...)
	for _, table := range l.workload.Tables {
		if table.Name == "DOCS" {
			l.Write("dictionary.sql", strings.Replace(l.Read("dictionary.sql"), table.CreateSQL(), "", 1))
			l.Write("load.ini", regexp.MustCompile(`Object~APP.DOCS~.*`).ReplaceAllString(l.Read("load.ini"), ""))
			l.Write("docs.json", checkpointOf(table, options.Container))
		}
	}
	return l
}

// checkpointOf describes a table of an ID, VARCHAR2 columns and LOBs.
func checkpointOf(table *model.Table, container uint16) string {
	type row = map[string]any
	objects := []row{{"obj": table.Object, "data-obj": table.Object, "owner": 100, "name": table.Name, "type": 2}}
	var columns, lobs []row
	add := func(position, segment int, name string, kind, length, form, property int) {
		columns = append(columns, row{"obj": table.Object, "col": position, "seg-col": segment, "int-col": len(columns) + 1, "name": name,
			"type": kind, "length": length, "precision": -1, "scale": -1, "charset-form": form, "charset-id": []int{0, 873, 2000}[form],
			"property": []int{property, 0}})
	}
	for i, c := range table.Columns {
		switch n := i + 1; c.Type.Kind {
		case model.KindNumber:
			add(n, n, c.Name, 2, 22, 0, 0)
			continue
		case model.KindVarchar:
			add(n, n, c.Name, 1, c.Type.Sizes[0], 1, 0)
			continue
		case model.KindCLOB:
			add(n, n, c.Name, 112, 4000, 1, 0)
		case model.KindNCLOB:
			add(n, n, c.Name, 112, 4000, 2, 0)
		case model.KindBLOB:
			add(n, n, c.Name, 113, 4000, 0, 0)
		default:
			add(n, 0, c.Name, 58, 2000, 0, 0)
			add(n, n, fmt.Sprintf("SYS_NC%05d$", n+1), 112, 4000, 1, 0x120)
		}
		id := table.LOBObject(i)
		lobs = append(lobs, row{"obj": table.Object, "int-col": len(columns), "l-obj": id})
		for j, name := range []string{"SYS_LOB%010dC%05d$$", "SYS_IL%010dC%05d$$"} {
			objects = append(objects, row{"obj": id + uint32(j), "data-obj": id + uint32(j), "owner": 100, "name": fmt.Sprintf(name, table.Object, len(columns))})
		}
	}
	text, _ := json.Marshal(row{ // numbers and text
		"resetlogs": 1100000000, "con-id": container, "nls-character-set": "AL32UTF8", "nls-nchar-character-set": "AL16UTF16",
		"sys-user": []row{{"user": 100, "name": table.Owner}}, "sys-obj": objects, "sys-col": columns, "sys-lob": lobs,
		"sys-tab": []row{{"obj": table.Object, "data-obj": table.Object}}, "sys-cdef": []row{{"con": 1, "type": 2}},
		"sys-tabpart": []row{{"obj": table.Object + 1000, "bo": table.Object}}, // where mixed logs have half the rows
		"sys-ccol":    []row{{"con": 1, "obj": table.Object, "int-col": 1}},
	})
	return string(text)
}

// wantLOBFile is wantFile without the old values of LOBs, and those that an update leaves alone.
func (l *load) wantLOBFile() {
	l.t.Helper()
	file, err := os.Open(l.Path("changes.jsonl"))
	l.Must(err)
	defer file.Close()
	l.Must(expect.LinesOf(file, l.workload.Changes(), expect.OfLogged))
}

func TestLOBsInEveryLogFormatGiveTheModel(t *testing.T) {
	for n := range require.Size(12, 240) {
		// Odd seeds have BasicFiles.
		seed := uint64(n)
		options := redolog.Awkward(seed)
		options.Version = []redolog.Version{redolog.V11, redolog.V12, redolog.V19, redolog.V23}[(n/2+n/24)%4]
		options.BlockSize, options.BigEndian = []int{512, 1024, 4096}[n%3], (n/2+n/8)%2 == 1
		if options.LogSize = 1 << 20; options.Version == redolog.V11 {
			options.Container = 0
		}
		if n%5 == 3 || n%5 == 4 {
			options.LOBs = redolog.LOBOutOfRow
		}
		t.Run(fmt.Sprintf("seed %d %x %d big=%t", seed, uint32(options.Version), options.BlockSize, options.BigEndian), func(t *testing.T) {
			l := lobLoad(t, model.Awkward(seed, require.Size(300, 1000)), options, toFile, "Memory~1MiB", "Checkpoint~20")
			if result := l.Succeed("run", "load.ini"); strings.Contains(result.Stderr, "passing over") {
				t.Error(result.Stderr)
			}
			l.wantLOBFile()
		})
	}
}

// Each run ends within transactions, and some between a row and its pages.
func TestLOBsOfLogsThatComeAndGo(t *testing.T) {
	for seed := range uint64(require.Size(2, 20)) {
		options := redolog.Awkward(seed)
		options.LogSize = 128 << 10
		l := lobLoad(t, model.Awkward(seed, 200), options, toFile, "Checkpoint~7")
		l.hide(l.logs...)
		kept := l.logs
		for _, log := range l.logs {
			l.show(log)
			l.run().Want(t, 0)
			for needed := l.position().Cursor.Threads[0].Reread.Sequence; len(kept) > 0 && kept[0].Sequence < needed; kept = kept[1:] {
				l.Must(os.Remove(kept[0].Path))
			}
		}
		if l.wantLOBFile(); len(l.logs) < 6 || len(kept) > 0 {
			t.Fatalf("%d of %d logs are still needed", len(kept), len(l.logs))
		}
	}
}

// A row that is rewritten whole shows its NULL and short LOBs too, so this compares the tables.
func TestLOBsInEveryFormOfChange(t *testing.T) {
	for seed := range uint64(require.Size(4, 120)) {
		work, options := model.Mixed(seed, require.Size(300, 1000)), mixedLogs(seed)
		if options.LogSize = 1 << 20; seed%5 >= 3 {
			options.LOBs = redolog.LOBOutOfRow
		}
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			l := lobLoad(t, work, options, toSQLite, "Memory~1MiB")
			l.run().Want(t, 0)
			l.wantSQLite()
		})
	}
}

func TestLOBsSurviveKills(t *testing.T) {
	l := lobLoad(t, model.Awkward(5, require.Size(800, 8000)), redolog.Awkward(5), toSQLite, "Checkpoint~2", "Memory~1MiB")
	l.RunWithKills(l.logs, require.Size(5, 60))
	l.wantSQLite()
}

func TestLogMinerAndTheRedoReaderGiveTheSameLOBs(t *testing.T) {
	for _, seed := range []uint64{1, 2} {
		work := model.Minable(seed, 300)
		native := lobLoad(t, work, redolog.Awkward(seed), toFile)
		native.run().Want(t, 0)
		work.Tables, work.Keyless = 1, false
		m := minedWorkload(t, oraclerig.Options{LogRows: 900}, withLOBs(work), toFile, "Start~now")
		m.run().Want(t, 0)
		m.playAll()
		m.run().Want(t, 0)
		ours, theirs := slices.Collect(strings.Lines(native.Read("changes.jsonl"))), slices.Collect(strings.Lines(m.Read("changes.jsonl")))
		if len(ours) != len(theirs) || len(ours) == 0 {
			t.Fatalf("%d messages, and %d from LogMiner", len(ours), len(theirs))
		}
		for i := range ours {
			got, err := expect.Parse([]byte(ours[i]))
			native.Must(err)
			want, err := expect.Parse([]byte(theirs[i]))
			if native.Must(err); want.RowID == "" { // LogMiner shows none for a change that only writes long values
				want.RowID = got.RowID
			}
			if !got.Is(want) {
				t.Fatalf("got %.1000s\nLogMiner gives %.1000s", ours[i], theirs[i])
			}
		}
	}
}
