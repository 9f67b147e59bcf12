package grammar

import (
	"errors"
	"os"
	"strings"
	"testing"
)

func TestAFileThatIsWrittenServesNothingElse(t *testing.T) {
	inFolder(t)
	for _, name := range []string{"tables.sql", "more.ini", "out/old.jsonl"} {
		write(t, name, "")
	}
	write(t, "secret", "word")
	if err := errors.Join(os.Symlink("out", "linked"), os.Symlink("out/new.jsonl", "ahead"), os.Link("out/old.jsonl", "hard")); err != nil {
		t.Fatal(err)
	}
	const output, discards, log = "\noutput~file~synch~out/new.jsonl" + toNowhere, "; give the discard file a file of its own", "; give the log a file of its own"
	for lines, want := range map[string]string{
		"Discard~out/new.jsonl" + output:                            `1:9: "out/new.jsonl" is also the output at load.ini:2:1` + discards,
		"Discard~linked/new.jsonl" + output:                         "is also the output",
		"Discard~ahead" + output:                                    "is also the output",
		"Discard~hard\noutput~file~synch~out/old.jsonl" + toNowhere: "is also the output",
		"output~file~synch~load.discards" + toNowhere:               `1:19: "load.discards" is also the discard file` + discards,
		"Logging~~~load.discards" + output:                          "is also the discard file" + log,
		"Logging~~~out/new.jsonl" + output:                          "is also the output at load.ini:2:1" + log,
		"Logging~~~copy.db" + toSQL:                                 "is also the output",
		"Discard~copy.db-wal" + toSQL:                               "is also a working file of SQLite",
		"Logging~~~load.ini" + output:                               "is also the control file" + log,
		"Logging~~~tables.sql" + output:                             "is also what Dictionary reads at load.ini:4:1" + log,
		"Discard~more.ini\nInclude~more.ini" + output:               "is also what Include reads",
		"Logging~~~secret\nMask_Key~${file:secret}" + output:        "is also the file of a ${file:...}",
		"Discard~load.state" + output:                               "is also the state folder",
		"output~file~synch~rows\ninput~logminer~rows\nTable~HR.*":   "is also what input~logminer reads at load.ini:2:1; give the output a file",
	} {
		if got := headlines(mustRefuse(t, lines)); !strings.Contains(got, want) || strings.Contains(got, "\n") {
			t.Errorf("%s\ngot  %s\nwant %s", lines, got, want)
		}
	}
}

func TestAFileThatMayGetInTheWayIsNoted(t *testing.T) {
	inFolder(t)
	const split = "\noutput~file~synch~out/{table}.jsonl" + toNowhere
	for lines, want := range map[string]string{
		"Discard~out/EMP.jsonl" + split:                               "could get the name of the discard file at load.ini:1:1",
		"Logging~~~load.state/log" + split:                            "the log lies in the state folder",
		"Logging~~~out/run.log" + split:                               "",
		"State~.\nLogging~~~run.log" + split:                          "",
		"Discard~a\noutput~file~synch~a\nfile~rotate~1MB" + toNowhere: "",
		"Discard~/dev/null\noutput~file~synch~/dev/null" + toNowhere:  "",
	} {
		if notes := mustLoad(t, lines).Notes; (len(notes) > 0) != (want != "") || len(notes) > 0 && !strings.Contains(notes[0].Text, want) {
			t.Errorf("%s\nhas the notes %v, want %q", lines, notes, want)
		}
	}
}
