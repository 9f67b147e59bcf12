// Package recorded finds the data that was recorded from real Oracle databases.
// It is not part of the project, so tests that need it skip without it.
package recorded

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Root returns the project's top folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Path returns the absolute path of a file or folder in the recorded data. It
// skips the test where there is no such data at all.
func Path(t testing.TB, parts ...string) string {
	t.Helper()
	dir := os.Getenv("REDOLOAD_TESTDATA")
	if dir == "" {
		dir = filepath.Join("..", "shared", "data")
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(Root(), dir)
	}
	if _, err := os.Stat(dir); err != nil {
		t.Skipf("no recorded Oracle data in %s; set REDOLOAD_TESTDATA to its folder", dir)
	}
	return filepath.Join(append([]string{dir}, parts...)...)
}

// Lines reads every case of a JSON Lines file in the recorded data.
func Lines[Case any](t testing.TB, parts ...string) []Case {
	t.Helper()
	path := Path(t, parts...)
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var cases []Case
	for decoder := json.NewDecoder(bytes.NewReader(data)); decoder.More(); {
		var next Case
		if err := decoder.Decode(&next); err != nil {
			t.Fatalf("%s, case %d: %v", path, len(cases)+1, err)
		}
		cases = append(cases, next)
	}
	if len(cases) == 0 {
		t.Fatalf("%s holds no case", path)
	}
	return cases
}
