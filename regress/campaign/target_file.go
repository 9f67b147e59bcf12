package main

import (
	"bytes"
	"os"
	"path/filepath"

	"github.com/redoload/redoload/regress/expect"
)

// files are JSON Lines that follow each other in the order of their names.
type files struct {
	r *round
	// path is the control file's, and pattern matches what it gives.
	path, pattern string
}

func fileTarget() targetKind {
	return filesAt("file", diskDir+"/out/changes.jsonl", diskDir+"/out/changes.jsonl")
}

func finishedFilesTarget() targetKind {
	return filesAt("finished-files", diskDir+"/out/{n}.jsonl", diskDir+"/out/[0-9]*.jsonl")
}

func filesAt(name, path, pattern string) targetKind {
	return targetKind{end: end{name: name}, local: true, open: func(r *round) target {
		return &messages{r: r, holder: files{r, path, pattern}, repeats: never}
	}}
}

func (f files) lines() []string { return []string{"output~file~synch~" + f.path} }

// streams passes over a torn last line, as a reader after a crash would. A whole run must leave none.
func (f files) streams() [][]expect.Message {
	paths, err := filepath.Glob(f.r.path(f.pattern))
	f.r.must(err)
	var all []expect.Message
	for _, path := range paths {
		data, err := os.ReadFile(path)
		f.r.must(err)
		for line := range bytes.Lines(data) {
			if bytes.HasSuffix(line, []byte("\n")) || f.r.over {
				all = append(all, f.r.parse(line))
			}
		}
	}
	return [][]expect.Message{all}
}
