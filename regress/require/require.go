// Package require decides what a test does without a server or program that it
// needs, and whether long tests run at full size.
package require

import (
	"os"
	"os/exec"
	"testing"
)

// Missing ends a test that lacks something; advice says what to install. The
// test skips, or fails with REDOLOAD_TEST_REQUIRE=all.
func Missing(t testing.TB, advice string) {
	t.Helper()
	if os.Getenv("REDOLOAD_TEST_REQUIRE") == "all" {
		t.Fatal(advice)
	}
	t.Skip(advice)
}

// Program returns the path of a program, or ends the test as Missing does.
func Program(t testing.TB, name, install string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" is not on the PATH: "+install)
	}
	return path
}

// Size returns full with REDOLOAD_TEST_SIZE=full, and otherwise small.
func Size(small, full int) int {
	if os.Getenv("REDOLOAD_TEST_SIZE") == "full" {
		return full
	}
	return small
}
