package monitor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLogFileFollowsItsPath(t *testing.T) {
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	path, spare := filepath.Join(t.TempDir(), "log"), new(strings.Builder)
	log, err := OpenLogFile(path, spare)
	must(err)
	defer log.Close()
	write := func(line, holder, want string) {
		t.Helper()
		_, err := log.Write([]byte(line))
		must(err)
		if got, err := os.ReadFile(holder); string(got) != want {
			t.Errorf("%q (%v), want %q", got, err, want)
		}
	}
	write("first", path, "first")
	must(os.Truncate(path, 0))
	write("after copytruncate", path, "after copytruncate")
	must(os.Rename(path, path+".1"))
	must(os.WriteFile(path, nil, 0o600))
	write("after create", path, "after create")
	must(os.Rename(path, path+".2"))
	write("after nocreate", path, "after nocreate")

	must(os.Rename(path, path+".3"))
	must(os.Mkdir(path, 0o700))
	write(", a", path+".3", "after nocreate, a")
	write(", b", path+".3", "after nocreate, a, b")
	must(os.Remove(path))
	write("mended", path, "mended")
	if got := spare.String(); strings.Count(got, "warning") != 1 || !strings.HasSuffix(got, ", a, b") {
		t.Errorf("the spare has %q", got)
	}
}
