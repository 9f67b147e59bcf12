package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// interrupter stops the command once it has played the workload.
type interrupter struct{ stop func() }

func (i interrupter) Write(line []byte) (int, error) {
	if strings.HasPrefix(string(line), "All 20 changes") {
		i.stop()
	}
	return len(line), nil
}

func TestWritesAControlFileAndPlays(t *testing.T) {
	dir := t.TempDir()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	if err := run(ctx, []string{"--out", dir, "--rows", "20", "--rate", "0", "--pdb", "pdb1"}, interrupter{stop}); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(dir, "load.ini"))
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"oracle~connect~127.0.0.1:", "oracle~pdb~PDB1\n", "\nTable~"} {
		if !strings.Contains(string(text), want) {
			t.Errorf("the control file lacks %q:\n%s", want, text)
		}
	}
}
