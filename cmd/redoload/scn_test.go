package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestAnSCNWithLeadingZerosIsDecimal(t *testing.T) {
	for _, scn := range []string{"1000010", "0001000010", "0xF424A", "0x00000000000f424a"} {
		dir := t.TempDir()
		call(t, exitDone, "init", "--demo", "--target", "file", dir)
		file := filepath.Join(dir, demoFile)
		if said := call(t, exitDone, "run", file, "--until-scn", scn); !strings.Contains(said, "through SCN 1000010;") {
			t.Errorf("--until-scn %s: %s", scn, said)
		}
		if said := call(t, exitDone, "position", file, "--set-scn", scn); !strings.Contains(said, "No commit will be skipped or read again") {
			t.Errorf("--set-scn %s: %s", scn, said)
		}
	}
	for _, scn := range []string{"1,000,010", "1.00001E+6", "-1", "000"} {
		call(t, exitMistake, "position", "unread.ini", "--set-scn", scn)
	}
}
