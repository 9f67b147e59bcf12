package file

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
)

// filling has one committed row in a working file, and an uncommitted one after it.
func filling(t *testing.T) (r *rig, working string) {
	r = newRig(t, "{n}.xml~record~XML", "file~rotate~1G")
	target := r.started()
	must(t, r.commit(target, transaction(1, 1, r.maps[0])))
	must(t, target.Write(t.Context(), transaction(2, 1, r.maps[0])))
	must(t, target.drain(target.only))
	kill(target)
	_, hidden := r.files()
	return r, hidden[0]
}

func TestMovingThePositionKeepsTheWorkingFile(t *testing.T) {
	r, _ := filling(t)
	must(t, r.move(change.Accept))
	r.want(1)
	must(t, r.run(transaction(3, 1, r.maps[0])))
	must(t, r.move(change.Replace))
	r.want(0, "00000001.xml 1 3")
}

func TestAnEditedPathFinishesTheWorkingFile(t *testing.T) {
	r, _ := filling(t)
	r.edit("new/{table}{n}.jsonl.gz")
	target := r.target()
	must(t, r.open(target, change.Resume)) // and the loader refuses the edit
	must(t, target.Close())
	r.want(1)
	must(t, r.move(change.Accept))
	must(t, r.run(transaction(2, 1, r.maps[0])))
	r.want(0, "00000001.xml 1", "new/A00000002.jsonl.gz 2")
	if got := string(r.read("00000001.xml")); !strings.HasSuffix(got, "</changes>\n") {
		t.Fatal(got)
	}
}

func TestASpoiledWorkingFileNeverGetsItsName(t *testing.T) {
	for hidden, spoil := range []func(string) error{os.Remove, func(path string) error { return os.Truncate(path, 50) }} {
		r, working := filling(t)
		must(t, spoil(r.path(working)))
		wantError(t, r.run(), "cut, moved or deleted", "--set-scn")
		must(t, r.move(change.Accept))
		must(t, r.run(transaction(3, 1, r.maps[0])))
		must(t, r.move(change.Replace))
		r.want(hidden, "00000002.xml 3")
	}
}

func TestWorkingFilesOfOthersAreLeftAlone(t *testing.T) {
	r, working := filling(t)
	before := string(r.read(working))
	must(t, os.RemoveAll(r.plan.State))
	r.put(".upload.part", "text")
	must(t, r.move(change.Replace))
	must(t, r.run())
	if r.want(2); string(r.read(working)) != before {
		t.Fatal("the file was changed")
	}
}

func TestAForeignFileIsNeverOverwritten(t *testing.T) {
	r := newRig(t, "{n}")
	r.put("00000001", "row9x")
	r.put("00000004", "row8x")
	wantError(t, r.run(transaction(1, 1, r.maps[0])), "00000001 is there already")
	must(t, r.move(change.Accept))

	target := r.started()
	must(t, r.commit(target, transaction(1, 1, r.maps[0])))
	r.put("00000005", "row7x")
	wantError(t, r.finish(target, change.Ending), "00000005 is in the way")
	must(t, target.Close())
	wantError(t, r.run(), "00000005 is in the way")
	must(t, os.Rename(r.path("00000005"), r.path("moved")))
	must(t, r.run())
	r.want(0, "00000001 9", "00000004 8", "00000005 1", "moved 7")
}

func TestALostPositionGoesOnOnlyInWholeFiles(t *testing.T) {
	for _, output := range []string{"A.xml~record~XML", "{table}.xml.gz~record~XML", "A.zst", "{table}~record~CSV", "A~record~Avro"} {
		r := newRig(t, output)
		r.put("OTHER", "row9x")
		must(t, r.run(transaction(1, 1, r.maps[0])))
		must(t, os.RemoveAll(r.plan.State))
		must(t, r.move(change.Replace))
		r.put("OTHER", "row9x and row8x")
		must(t, r.run(transaction(2, 1, r.maps[0])))
		visible, _ := r.files()
		r.want(0, visible[0]+" 1 2", "OTHER 9 8")
		if text := string(r.read(visible[0])); strings.Count(text, "</changes>") > 1 {
			t.Fatal(text)
		}

		must(t, os.RemoveAll(r.plan.State))
		data, err := os.ReadFile(r.path(visible[0]))
		must(t, err)
		r.put(visible[0], string(data[:len(data)-3]))
		must(t, r.move(change.Replace))
		wantError(t, r.run(transaction(3, 1, r.maps[0])), filepath.Join("out", visible[0]), "away")
	}
}

func TestAFileCannotChangeItsFormat(t *testing.T) {
	r := newRig(t, "all~record~XML")
	must(t, r.run(transaction(1, 1, r.maps[0])))
	r.edit("all")
	wantError(t, r.move(change.Accept), "was written as XML, and cannot go on as JSON")
	must(t, os.Rename(r.path("all"), r.path("old")))
	must(t, r.move(change.Accept))
	must(t, r.run(transaction(2, 1, r.maps[0])))
	r.want(0, "all 2", "old 1")
}

func TestATablesFileThatIsGoneStopsTheRun(t *testing.T) {
	r := newRig(t, "{table}.xml~record~XML")
	must(t, r.run(transaction(1, 1, r.maps...)))
	must(t, os.Remove(r.path("A.xml")))
	wantError(t, r.run(), "A.xml has 0 bytes", "--accept")
	must(t, r.move(change.Accept))
	must(t, r.run(transaction(2, 1, r.maps...)))
	r.want(0, "A.xml 2", "B.xml 1 2")
}

func TestAFileThatMissedItsMoveIsNotALeftover(t *testing.T) {
	r := newRig(t, "{n}")
	if r.play(func(verb, _ string) {
		if verb == "rename" {
			panic(crash{})
		}
	}) {
		t.Fatal("no crash")
	}
	unmounted := filepath.Join(r.dir, "unmounted")
	must(t, os.Rename(r.path(""), unmounted))
	must(t, r.run())
	must(t, os.RemoveAll(r.path("")))
	must(t, os.Rename(unmounted, r.path("")))
	target := r.started()
	if r.want(1); len(target.strays) != 1 {
		t.Fatal("the file is not reported")
	}
}

func TestALostPositionIsSeenAfterTheFilesAreTaken(t *testing.T) {
	for path, next := range map[string]string{"{n}": "00000002 2", "{date}/{table}": "2020-03-01/A_00000002 2"} {
		r := newRig(t, path)
		must(t, r.run(transaction(1, 1, r.maps[0])))
		visible, _ := r.files()
		must(t, os.Remove(r.path(visible[0])))
		must(t, os.RemoveAll(r.plan.State))
		if holds, err := r.target().Holds(t.Context(), r.maps); err != nil || !strings.Contains(holds, ".lock") {
			t.Fatalf("%s: got %q, %v", path, holds, err)
		}
		must(t, r.move(change.Replace))
		must(t, r.run(transaction(2, 1, r.maps[0])))
		r.want(0, next)
	}
}

func TestAFileThatIsPutBackIsNotCutOff(t *testing.T) {
	r := newRig(t, "all.jsonl")
	must(t, r.run(transaction(1, 1, r.maps[0])))
	taken := string(r.read("all.jsonl"))
	must(t, os.Remove(r.path("all.jsonl")))
	must(t, r.move(change.Accept))

	// The loader's own first rows are cut off after a crash.
	target := r.started()
	must(t, target.Write(t.Context(), transaction(9, 1, r.maps[0])))
	must(t, target.drain(target.only))
	kill(target)
	must(t, r.run())
	r.want(0, "all.jsonl")

	r.put("all.jsonl", taken)
	for range 2 {
		wantError(t, r.run(), "that one was empty", "--accept")
	}
	must(t, r.move(change.Accept))
	must(t, r.run(transaction(2, 1, r.maps[0])))
	r.want(0, "all.jsonl 1 2")
}

func TestATableNameThatEndsLikeANumber(t *testing.T) {
	r := newRig(t, "{date}/{table}.jsonl")
	r.maps = []*change.Map{table("HR", "SALES_20240101")}
	r.put("2020-03-01/SALES_20240101.jsonl", "row1x")
	if holds, err := r.target().Holds(t.Context(), r.maps); holds == "" || err != nil {
		t.Fatalf("got %q, %v", holds, err)
	}
	must(t, r.move(change.Replace))
	must(t, r.run(transaction(2, 1, r.maps...)))
	r.want(0, "2020-03-01/SALES_20240101.jsonl 1", "2020-03-01/SALES_20240101_00000001.jsonl 2")
}
