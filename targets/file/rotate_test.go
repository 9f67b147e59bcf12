package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro/ocf"

	"github.com/redoload/redoload/loader/change"
)

func TestNumbersGoOnAfterTheFilesAreTaken(t *testing.T) {
	r := newRig(t, "{table}-{n}.jsonl")
	a, b := r.maps[0], r.maps[1]
	must(t, r.run(transaction(1, 1, a, b), transaction(2, 1, a)))
	r.want(0, "A-00000001.jsonl 1 2", "B-00000001.jsonl 1")
	must(t, os.RemoveAll(r.path("")))
	must(t, r.run())
	must(t, r.move(change.Replace))
	must(t, r.run(transaction(3, 1, a)))
	r.want(0, "A-00000002.jsonl 3")
}

func TestDates(t *testing.T) {
	r := newRig(t, "{date}.jsonl.gz")
	a := r.maps[0]
	must(t, r.run(transaction(1, 1, a), transaction(2, 2, a), transaction(3, 1, a), transaction(4, 0, a)))
	files := []string{"2020-03-01.jsonl.gz 1", "2020-03-02.jsonl.gz 2 3 4"}
	r.want(0, files...)
	must(t, os.RemoveAll(r.path("")))
	must(t, r.run(transaction(5, 2, a), transaction(6, 3, a)))
	must(t, r.move(change.Replace)) // a backfill takes the date back, but no name
	must(t, r.run(transaction(7, 1, a)))
	r.want(0, "2020-03-01_00000005.jsonl.gz 7", "2020-03-02_00000003.jsonl.gz 5", "2020-03-03.jsonl.gz 6")

	r = newRig(t, "{date}")
	before := dateOf(time.Now())
	must(t, r.run(transaction(1, 0, r.maps[0])))
	if visible, _ := r.files(); len(visible) != 1 || visible[0] < before || visible[0] > dateOf(time.Now()) {
		t.Fatalf("a row without a time went to %v", visible)
	}
}

func TestSizeRotatesBetweenTransactions(t *testing.T) {
	r := newRig(t, "all.jsonl", "file~rotate~600")
	a, b := r.maps[0], r.maps[1]
	must(t, r.run(transaction(1, 1, a, b, a, b), transaction(2, 1, a), transaction(3, 1, a, b), transaction(4, 1, a)))
	r.want(1, "all_00000001.jsonl 1", "all_00000002.jsonl 2 3")
	must(t, r.run(transaction(5, 1, a, b)))
	r.want(0, "all_00000001.jsonl 1", "all_00000002.jsonl 2 3", "all_00000003.jsonl 4 5")
}

func TestSizeIsThatOfTheCompressedFile(t *testing.T) {
	const limit = 8 << 10
	r := newRig(t, "{n}.jsonl.zst", fmt.Sprint("file~rotate~", limit))
	var transactions []change.List
	for id := range 3000 {
		transactions = append(transactions, transaction(id, 1, r.maps[0]))
	}
	must(t, r.run(transactions...))
	visible, _ := r.files()
	for _, name := range visible {
		if info, err := os.Stat(r.path(name)); err != nil || info.Size() < limit || info.Size() > limit*5/4 {
			t.Fatalf("%s: %+v, %v", name, info, err)
		}
	}
	if len(visible) < 2 {
		t.Fatalf("got %v", visible)
	}
}

func TestAgeAndDateEndAFileWithoutRows(t *testing.T) {
	r := newRig(t, "{n}", "file~rotate~~1h")
	must(t, r.run(transaction(1, 1, r.maps[0])))
	r.want(1)
	r.edit("{n}", "file~rotate~~1ms")
	time.Sleep(2 * time.Millisecond)
	r.started()
	r.want(0, "00000001 1")

	r = newRig(t, "{date}")
	target := r.started()
	must(t, r.commit(target, transaction(1, 1, r.maps[0])))
	must(t, r.finish(target, change.Busy))
	r.want(1)
	must(t, r.finish(target, change.CaughtUp))
	r.want(0, "2020-03-01 1")
}

func TestANewHead(t *testing.T) {
	for _, format := range []string{"CSV", "Avro"} {
		narrow, wide := table("HR", "A"), table("HR", "A", "MORE")
		widen := func(r *rig) error {
			r.maps = []*change.Map{narrow}
			target := r.started()
			defer target.Close()
			must(t, target.Prepare(t.Context(), []*change.Map{wide}))
			return r.commit(target, transaction(2, 1, wide))
		}
		r := newRig(t, "{table}.gz~record~"+format, "file~rotate~1G")
		must(t, r.run(transaction(1, 1, r.maps[0])))
		must(t, widen(r))
		r.want(1, "A_00000001.gz 1")

		for path, name := range map[string]string{"all": "all", "{table}.zst": "A.zst"} {
			r = newRig(t, path+"~record~"+format)
			r.maps = r.maps[:1]
			must(t, r.run(transaction(1, 1, r.maps[0])))
			wantError(t, widen(r), "another "+format+" header", "move the file away", "--accept")
			must(t, os.Rename(r.path(name), r.path("old-"+name)))
			must(t, r.move(change.Accept))
			must(t, widen(r))
			r.want(0, name+" 2", "old-"+name+" 1")
		}
	}
}

func TestPrepareRemembersTheOtherMaps(t *testing.T) {
	r := newRig(t, "{n}~record~Avro", "file~rotate~1G")
	target, first := r.started(), table("HR", "0")
	must(t, r.commit(target, transaction(1, 1, r.maps[0])))
	must(t, target.Prepare(t.Context(), []*change.Map{first}))
	must(t, r.commit(target, transaction(2, 1, first, r.maps[1])))
	must(t, target.Close())
	r.maps = append(r.maps, first)
	must(t, r.run(transaction(3, 1, r.maps[0])))
	must(t, r.move(change.Replace))
	r.want(0, "00000001 1", "00000002 2 3")
}

func TestOneFileIsValidWithoutRows(t *testing.T) {
	for output, want := range map[string]string{"a.xml~record~XML": "<changes>\n</changes>\n", "a.jsonl.gz": "", "a.jsonl.zst": ""} {
		r, name := newRig(t, output), strings.Split(output, "~")[0]
		must(t, r.run())
		if info, err := os.Stat(r.path(name)); err != nil || info.Size() == 0 || !bytes.HasSuffix(r.read(name), []byte(want)) {
			t.Fatalf("%s: %v, %q", name, err, r.read(name))
		}
		must(t, r.run(transaction(1, 1, r.maps[0])))
		r.want(0, name+" 1")
	}
}

func TestStreamIsOneDocument(t *testing.T) {
	r, out := newRig(t, "unused~transaction~XML"), new(bytes.Buffer)
	stream := NewStream(r.plan, out)
	must(t, stream.Prepare(t.Context(), r.maps))
	for id := range 2 {
		must(t, stream.Write(t.Context(), transaction(id, 1, r.maps...)))
	}
	must(t, stream.Close())
	if got := out.String(); strings.Count(got, "changes>") != 2 || !strings.HasSuffix(got, "</changes>\n") || len(ids(out.Bytes())) != 2 {
		t.Fatal(got)
	}

	r.edit("unused~record~CSV")
	stream = NewStream(r.plan, out)
	must(t, stream.Prepare(t.Context(), r.maps[:1]))
	must(t, stream.Write(t.Context(), transaction(1, 1, r.maps[0])))
	wantError(t, stream.Prepare(t.Context(), []*change.Map{table("HR", "A", "MORE")}), "header", "run again")
}

func TestAThousandTables(t *testing.T) {
	r := newRig(t, "{schema}.{table}-{n}.jsonl.gz", "file~rotate~1G")
	r.maps = nil
	for i := range 1000 {
		r.maps = append(r.maps, table("SALES", fmt.Sprint("ORDER_LINES_", i)))
	}
	target := r.started()
	handles, _ := os.ReadDir("/proc/self/fd")
	rows := transaction(1, 1, r.maps...)
	for i := range rows {
		rows[i].After[0] = change.Bytes(bytes.Repeat([]byte("x"), 4000))
	}
	for range 4 {
		must(t, target.Write(t.Context(), rows))
		room := 0
		for _, o := range target.outputs {
			room += cap(o.buffer.Bytes)
		}
		if now, _ := os.ReadDir("/proc/self/fd"); room > bufferRoom || len(now) > len(handles)+10 {
			t.Fatalf("%d bytes of buffers, and %d handles", room, len(now))
		}
	}
	must(t, r.commit(target))
	_, hidden := r.files()
	if size := len(target.encode()); size > 150<<10 || len(hidden) != 1000 || bytes.Count(r.read(hidden[500]), []byte("\n")) != 4 {
		t.Fatalf("%d bytes of position for %d files", size, len(hidden))
	}
}

func TestTheFileOfATableThatIsLeftOutIsFinished(t *testing.T) {
	r := newRig(t, "{table}-{n}", "file~rotate~1G")
	must(t, r.run(transaction(1, 1, r.maps...)))
	r.maps = r.maps[:1]
	must(t, r.run())
	r.want(1, "B-00000001 1")
}

func TestAvroBlocksShareTheBuffers(t *testing.T) {
	const tables, each = 150, 30
	for _, unit := range []string{"record", "transaction"} {
		r := newRig(t, "{table}~"+unit+"~Avro")
		r.maps = nil
		for i := range tables {
			r.maps = append(r.maps, table("HR", fmt.Sprint("T", i)))
		}
		target, value := r.started(), bytes.Repeat([]byte("v"), 2000)
		rows := transaction(1, 1, slices.Repeat(r.maps, each)...)
		for i := range rows {
			rows[i].After[0] = change.Bytes(value)
		}
		must(t, target.Write(t.Context(), rows))
		room := 0
		for _, o := range target.outputs {
			room += cap(o.buffer.Bytes) + o.holder.Held()
		}
		if room > bufferRoom {
			t.Fatalf("%s: %d bytes of buffers", unit, room)
		}
		must(t, r.commit(target))
		for _, m := range r.maps {
			reader, err := ocf.NewReader(bytes.NewReader(r.read(m.Name)))
			must(t, err)
			values := 0
			for err == nil {
				var message any
				err = reader.Decode(&message)
				values += strings.Count(fmt.Sprint(message), string(value))
			}
			// Each change has the value in its key and in its row.
			if !errors.Is(err, io.EOF) || values != 2*each {
				t.Fatalf("%s: %s has %d values, and then %v", unit, m.Name, values, err)
			}
		}
	}
}

func TestALoadDoesNotChangeTheAvroHead(t *testing.T) {
	r := newRig(t, "all~record~Avro")
	must(t, r.run(transaction(1, 1, r.maps...)))
	r.maps[1].Waits = true
	must(t, r.run(transaction(2, 1, r.maps[0])))
	r.maps[1].Waits = false
	must(t, r.run(transaction(3, 1, r.maps...)))
	r.want(0, "all 1 2 3")
}
