package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFlagsShapeTheLoad(t *testing.T) {
	dir := t.TempDir()
	args := strings.Fields("--rows 300 --preset awkward --tables 4 --columns 3 --version 11.2 --log-size 64KiB --out")
	if err := run(append(args, dir), io.Discard); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"load.ini":                    "Table~APP.T4\nTable~APP.KEYLESS\noutput~file~synch~changes.jsonl\n",
		"dictionary.sql":              "AMOUNT_3 NUMBER,\n  PRIMARY KEY (ID)",
		"logs/arch1_2_1100000000.dbf": "\x00\x04\x20\x0b",
	} {
		if data, err := os.ReadFile(filepath.Join(dir, name)); !strings.Contains(string(data), want) {
			t.Errorf("%s lacks %q (%v)", name, want, err)
		}
	}
}

func TestWrongArgumentsAreRefused(t *testing.T) {
	for want, args := range map[string][]string{
		"--out DIR":                   {"--rows", "5"},
		"benchmark, awkward or mixed": {"--preset", "easy", "--out", t.TempDir()},
		"2 to 1000 columns":           {"--columns", "1", "--out", t.TempDir()},
	} {
		if err := run(args, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %s", args, err, want)
		}
	}
}
