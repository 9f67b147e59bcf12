package regress

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

func base(log redolog.Log) string { return "logs/" + filepath.Base(log.Path) }

// Each fault lies in the fourth log. The run stops there, however often it is
// tried, and goes on with nothing lost once the good log is back.
func TestFaultInALog(t *testing.T) {
	other := func(l *load, change func(*model.Options, *redolog.Options)) []byte {
		work, options := model.Awkward(2, 1500), l.options
		change(&work, &options)
		data, err := os.ReadFile(newLoad(l.t, work, options).logs[3].Path)
		l.Must(err)
		return data
	}
	const block = 40
	for name, test := range map[string]struct {
		// spoil returns the log's new content, or nil to remove it.
		spoil func(l *load, data []byte, blockSize int) []byte
		facts []string
	}{
		"cut within a block": {
			func(_ *load, data []byte, size int) []byte { return data[:block*size+100] },
			[]string{"LOG (sequence 4) is cut short: it ends in block 40", "RESTORE FORCE ARCHIVELOG SEQUENCE 4 THREAD 1"},
		},
		"cut by its last block": {
			func(_ *load, data []byte, size int) []byte { return data[:len(data)-size] },
			[]string{"LOG (sequence 4) is cut short"},
		},
		"cut within its header": {
			func(_ *load, data []byte, _ int) []byte { return data[:300] },
			[]string{"cannot read LOG: it is cut short within its header"},
		},
		"empty": {
			func(*load, []byte, int) []byte { return []byte{} },
			[]string{"cannot read LOG: it is named like a redo log"},
		},
		"one bit changed": {
			func(_ *load, data []byte, size int) []byte { data[block*size+99] ^= 4; return data },
			[]string{"LOG (sequence 4) is damaged at block 40", "checksum"},
		},
		"a block of zeros": {
			func(_ *load, data []byte, size int) []byte { clear(data[block*size:][:size]); return data },
			[]string{"LOG (sequence 4) is damaged at block 40"},
		},
		"a block in the wrong place": {
			func(_ *load, data []byte, size int) []byte { copy(data[block*size:], data[3*size:4*size]); return data },
			[]string{"LOG (sequence 4) is damaged at block 40", "calls itself block 3"},
		},
		"a damaged header": {
			func(_ *load, data []byte, size int) []byte { data[size+180] ^= 1; return data },
			[]string{"cannot read LOG: block 1 is damaged"},
		},
		"a gap": {
			func(*load, []byte, int) []byte { return nil },
			[]string{"gap in the logs: thread 1, sequence 4 is missing", "FROM SEQUENCE 4 UNTIL SEQUENCE 4 THREAD 1"},
		},
		"of another database": {
			func(l *load, _ []byte, _ int) []byte {
				return other(l, func(_ *model.Options, o *redolog.Options) { o.DBID, o.Name = 42, "OTHER" })
			},
			[]string{"LOG is a log of another database: OTHER (DBID 42)"},
		},
		"of a clone": {
			func(l *load, _ []byte, _ int) []byte { return other(l, func(*model.Options, *redolog.Options) {}) },
			[]string{"LOG (sequence 4) starts at SCN", "another copy of the database"},
		},
	} {
		for _, when := range []string{"first run", "later run"} {
			t.Run(name+", "+when, func(t *testing.T) {
				l := smallLoad(t, toFile)
				log := l.logs[3]
				if when == "later run" {
					l.hide(l.logs[2:]...)
					l.run().Want(t, 0)
					l.show(l.logs[2:]...)
				}
				data, err := os.ReadFile(log.Path)
				l.Must(err)
				l.hide(log)
				if data = test.spoil(l, data, max(l.options.BlockSize, 512)); data != nil {
					l.Must(os.WriteFile(log.Path, data, 0o600))
				}
				for range 2 {
					result := l.run()
					result.Stderr = strings.ReplaceAll(result.Stderr, base(log), "LOG")
					result.Want(t, 1, test.facts...)
					if p := l.position(); p.SCN >= log.NextSCN-1 || p.Serial > 0 && p.Cursor.Threads[0].Next.Sequence > log.Sequence {
						t.Fatalf("the position has passed the fault: %+v", p)
					}
				}
				l.show(log)
				l.run().Want(t, 0)
				l.wantFile(all)
			})
		}
	}
}

func TestWhatPrecedesAGapIsDeliveredAndTheOperatorCanJumpIt(t *testing.T) {
	work, options := model.Awkward(1, 1500), redolog.Awkward(1)
	work.Open, work.SharedSCNs, options.LogSize = 1, 0, 128<<10
	l := newLoad(t, work, options, toFile)
	l.hide(l.logs[2])
	l.run().Want(t, 1, "gap in the logs")
	l.wantFile(func(c model.Change) bool { return c.CommitSCN < l.logs[2].FirstSCN })
	l.Run("dump", "logs").Want(t, 1, "gap in the logs")

	scn := l.logs[4].FirstSCN
	l.Run("position", "load.ini", "--set-scn", decimal(scn)).Want(t, 0, "will be skipped")
	l.run().Want(t, 0)
	l.wantFile(func(c model.Change) bool { return c.CommitSCN < l.logs[2].FirstSCN || c.CommitSCN > scn })
}

func TestDeletedLogOfAnOpenTransaction(t *testing.T) {
	l := smallLoad(t, toFile)
	l.hide(l.logs[3:]...)
	l.run().Want(t, 0, "Still open at the end of the source")
	l.hide(l.logs[2])
	l.run().Want(t, 1, "the logs at hand end before the position", "UNTIL SEQUENCE 3")
	l.show(l.logs[3:]...)
	l.run().Want(t, 1, "gap in the logs", "sequence 3 is missing")
	l.show(l.logs[2])
	l.run().Want(t, 0)
	l.wantFile(all)
}

func TestTransactionThatBeganBeforeTheFirstLog(t *testing.T) {
	l := smallLoad(t, toFile)
	l.hide(l.logs[:2]...)
	for range 2 {
		l.run().Want(t, 1, "began before the first log", "add the logs before sequence 3", "later Start")
	}
	l.show(l.logs[:2]...)
	l.run().Want(t, 0)
	l.wantFile(func(c model.Change) bool { return c.CommitSCN >= l.logs[2].FirstSCN })
}

func TestStartBeforeTheFirstLog(t *testing.T) {
	l := smallLoad(t, toFile, "Start~scn~5")
	l.run().Want(t, 1, "load.ini:", "the start is after SCN 5, but the first log at hand, "+base(l.logs[0]))
	if l.position().Serial != 0 {
		t.Fatal("a position was saved")
	}
}

func TestPathWithoutLogs(t *testing.T) {
	l := smallLoad(t, toFile)
	l.Write("notes/readme.txt", "no log")
	l.Write("packed/1_7_1.arc.gz", "gzip")
	for path, fact := range map[string]string{
		"logs/*.arc": "logs/*.arc matches no file", "nowhere": "nowhere matches no file", "notes": "notes holds no redo log",
		"dictionary.sql": "cannot read dictionary.sql: it is not a redo log", "packed": "it is compressed",
	} {
		l.edit(toFile, "input~redo~"+path)
		l.run().Want(t, 1, fact, "cure:")
	}
	if l.position().Serial != 0 || l.Read("changes.jsonl") != "" {
		t.Fatal("something was delivered")
	}
}

func TestLogsInFoldersAndCopies(t *testing.T) {
	l := smallLoad(t, toFile, "input~redo~logs/*/*.arc")
	for i, log := range l.logs {
		data, err := os.ReadFile(log.Path)
		l.Must(err)
		// Names in the wrong order, a folder a day, and for some logs a copy that is cut short.
		name := fmt.Sprintf("logs/day%d/o1_%d.arc", i%3, 99-i)
		l.Write(name)
		l.Must(os.WriteFile(l.Path(name), data, 0o600))
		if l.Must(os.Truncate(log.Path, int64(len(data)/2))); i%2 == 0 {
			l.Must(os.Remove(log.Path))
		}
	}
	l.Write("logs/.o1_100.arc.Xy12", "an unfinished copy")
	l.run().Want(t, 0)
	l.wantFile(all)
}

func TestChecksumsOff(t *testing.T) {
	l := smallLoad(t, toFile)
	for _, log := range l.logs {
		data, err := os.ReadFile(log.Path)
		l.Must(err)
		size := max(l.options.BlockSize, 512)
		for at := size; at < len(data); at += size {
			clear(data[at+14 : at+16])
		}
		l.Must(os.WriteFile(log.Path, data, 0o600))
	}
	l.run().Want(t, 1, "DB_BLOCK_CHECKSUM=OFF, add redo~checksums~no")
	l.edit(toFile, "redo~checksums~no")
	l.run().Want(t, 0)
	l.wantFile(all)
}
