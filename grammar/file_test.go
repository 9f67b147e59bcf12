package grammar

import (
	"strings"
	"testing"
)

func TestFilePatterns(t *testing.T) {
	inFolder(t)
	for path, want := range map[string]struct{ pattern, note string }{
		"out/all.jsonl":                  {},
		"out/{Schema}/{TABLE}-{N}.jsonl": {pattern: "{schema}/{table}-{n}.jsonl"},
		"/data/x{date}/../{n}":           {pattern: "{n}"},
		"RL_LOGS:{date}/a.gz":            {pattern: "{date}/a.gz"},
		"out/{tabel}.jsonl":              {note: "{tabel} is taken as part of the file's name"},
	} {
		write(t, "{table}{x}/load.ini", "output~file~synch~"+path+toNowhere)
		plan, err := Load("{table}{x}/load.ini")
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		same(t, plan.Output.File.Pattern, want.pattern)
		if notes := plan.Notes; (len(notes) > 0) != (want.note != "") || len(notes) > 0 && !strings.Contains(notes[0].Text, want.note) {
			t.Errorf("%s has the notes %v", path, notes)
		}
	}
}

func TestFileMistakes(t *testing.T) {
	inFolder(t)
	const known = " in the path is not a placeholder; there are {schema}, {table}, {date} and {n}"
	for lines, want := range map[string]string{
		"{tabel}-{n}.csv":           "1:19: {tabel}" + known,
		"{table}-{n.csv":            "1:19: {" + known,
		"{_n}.csv\nfile~rotate~1MB": "1:19: {_n}" + known,
		"-\nfile~rotate~~1h":        "2:1: standard output cannot be rotated; name a file, or remove this line",
		"a.csv\nfile~rotate":        "2:1: file~rotate needs a size, an age or both, such as file~rotate~100MB~1h",
	} {
		same(t, headlines(mustRefuse(t, "output~file~synch~"+lines+toNowhere)), want)
	}
}
