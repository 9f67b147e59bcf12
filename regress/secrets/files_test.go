package secrets

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// wantPrivate checks all that lies at or below some paths, each of which must be there.
func (s *site) wantPrivate(roots ...string) {
	s.t.Helper()
	for _, root := range roots {
		s.Must(filepath.Walk(s.Path(root), func(path string, info os.FileInfo, err error) error {
			if err == nil && info.Mode().Perm()&0o077 != 0 {
				s.t.Errorf("%s has the mode %v", path, info.Mode())
			}
			return err
		}))
	}
}

func TestStateAndDiscardsArePrivate(t *testing.T) {
	t.Parallel()
	t.Run("a position in the state folder", func(t *testing.T) {
		s := newSite(t)
		s.Write(control, s.fromRedo(parts+"INSERT INTO shop.part VALUES (3, BYTES('FF')); COMMIT;"), toFile,
			"State~var/lib/state", "On_Error~discard", "Discard~aside/deep/rows")
		s.run("run FILE").Want(t, 3)
		s.wantPrivate("var", "aside/deep/rows", "aside", "tmp")
		s.run("discards --retry FILE").Want(t, 3)
		s.run("position --set-scn 1000100 FILE")
		s.wantPrivate("var", "aside", "tmp")
	})
	t.Run("a load, a resync and a repair", func(t *testing.T) {
		r := trial{newSite(t), accepted}
		r.Write(control, sources()[0].lines(r)...)
		r.run("run FILE").Want(t, 0)
		r.run("resync FILE SHOP.PART").Want(t, 0)
		r.run("compare --repair FILE").Want(t, 0)
		r.wantPrivate("load.state", "tmp")
	})
	t.Run("a leftover that is open to all", func(t *testing.T) {
		s := newSite(t)
		s.Write(control, s.fromRedo(parts+"INSERT INTO shop.part VALUES (3, BYTES('FF')); COMMIT;"), toFile, "On_Error~discard")
		s.Write("load.discards.new")
		s.Must(os.Chmod(s.Path("load.discards.new"), 0o666))
		s.run("run FILE").Want(t, 3)
		s.wantPrivate("load.discards")
	})
}

// A spill file has no name, so it is found among the process's open files.
func TestSpillFilesArePrivate(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("it needs /proc")
	}
	sql := "CREATE TABLE shop.part (id NUMBER(9) PRIMARY KEY, name VARCHAR2(4000));"
	for id := range 400 {
		sql += fmt.Sprintf("INSERT INTO shop.part VALUES (%d, REPEAT('x', 3500));", id)
	}
	// The run keeps its file while the transaction is open, and the dry run while nobody reads what it prints.
	for folder, c := range map[string]struct{ end, flags string }{"load.state": {"", "--follow"}, "tmp": {"COMMIT;", "--dry-run --rows 400"}} {
		t.Run(folder, func(t *testing.T) {
			s := newSite(t)
			s.Write(control, s.fromRedo(sql+c.end), toFile, "Memory~1MiB")
			stop := s.background(func(pid int) bool {
				open, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid)) // the pattern is sound
				for _, link := range open {
					name, _ := os.Readlink(link) // it may have been closed since
					if info, err := os.Stat(link); err == nil && strings.Contains(name, "spill-") {
						if info.Mode().Perm() != 0o600 || !strings.HasPrefix(name, s.Path(folder)) {
							t.Errorf("%s has the mode %v", name, info.Mode())
						}
						return true
					}
				}
				return false
			}, strings.Fields("run "+control+" "+c.flags)...)
			s.wantPrivate(folder)
			stop()
		})
	}
}

func TestNamesCannotSteerAPath(t *testing.T) {
	t.Parallel()
	const root = "a/b/out/"
	for name, lines := range map[string]string{
		"folders": "output~file~synch~a/b/out/{schema}/{table}/{n}.jsonl",
		"names":   "output~file~synch~a/b/out/{schema}{table}~record~CSV",
		"a map":   "output~file~synch~a/b/out/{table}\nMapTable~*.*~ALL,*",
		"a queue": "output~queue~synch~a/b/out",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			// Even if a name got through, it would lead no further than this site.
			names := []string{"..", ".", "../up", "../../up", s.Path("up"), `..\up`, "a\x00b", "a\tb", "-rf", "{n}", strings.Repeat("é/", 40), strings.Repeat("x", 300)}
			var rows []string
			for i, table := range names {
				owner := names[(i+1)%len(names)]
				if i == 0 {
					owner = table
				}
				row, err := json.Marshal(map[string]any{
					"SCN": 100 + i, "XID": "0100010001000000", "OPERATION": "INSERT", "SEG_OWNER": owner, "TABLE_NAME": table, "ROW_ID": "AAAS01AAEAAAAFbAAA",
					"SQL_REDO": `insert into "` + owner + `"."` + table + `"("ID") values ('row of ` + fmt.Sprint(i) + `');`,
				})
				s.Must(err)
				rows = append(rows, string(row))
			}
			s.Write("given.jsonl", rows...)
			s.Write(control, "input~logminer~given.jsonl~committed", "Table~*.*", lines)
			s.run("run FILE").Want(t, 0, fmt.Sprint(len(names), " rows"))
			for _, path := range s.written() {
				if !strings.HasPrefix(root, path+"/") && !strings.HasPrefix(path, root) && path != "tmp" && path != "load.state" && filepath.Dir(path) != "load.state" {
					t.Errorf("%q has been written", path)
				}
			}
		})
	}
}
