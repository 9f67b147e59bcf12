package fuzz

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/source/redo"
	"github.com/redoload/redoload/loader/source/redo/dump"
	"github.com/redoload/redoload/loader/source/redo/logfile"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

// repairBlocks gives each block of a log the checksum of what it now holds.
func repairBlocks(log []byte) {
	size := 512
	if len(log) > 1 && log[1] == 0x42 {
		size = 1024
	} else if len(log) > 1 && log[1] == 0x82 {
		size = 4096
	}
	for block := range slices.Chunk(log[:len(log)/size*size], size) {
		at := 14
		if &block[0] == &log[0] {
			at = 16
		}
		sum := binary.LittleEndian.Uint16(block[at:])
		for i := 0; i < size; i += 2 {
			sum ^= binary.LittleEndian.Uint16(block[i:])
		}
		binary.LittleEndian.PutUint16(block[at:], sum)
	}
}

// database is one log, and what it takes to load it.
type database struct {
	log        string
	plan       *grammar.Plan
	dictionary *dictionary.Dictionary
}

// databases is how many kinds there are. A log's DBID tells its kind.
const databases = 16

func newDatabase(t testing.TB, i uint64) *database {
	work := model.Mixed(i, 5)
	work.Columns, work.Open, work.RowsPerTransaction, work.Longs = 4, 2, 2, false
	if work.IndexOrganized = i%3 == 0; i%5 == 0 {
		work.DDL = 0.3
	}
	options := redolog.Awkward(i)
	options.Version = []redolog.Version{redolog.V11, redolog.V12, redolog.V19, redolog.V23}[i%4]
	options.DBID, options.BlockSize, options.LogSize = uint32(databases+i), []int{512, 512, 512, 1024, 512, 512, 4096}[i%7], 0
	if options.Mixed, options.Dictionary, options.BigEndian = true, true, i >= 12; options.Version == redolog.V11 {
		options.Container = 0
	}
	load, err := redolog.Generate(t.TempDir(), workload(t, work), options)
	must(t, err)
	d := &database{log: load.Logs[0].Path}
	d.plan, err = grammar.Load(load.ControlFile)
	must(t, err)
	d.plan.State = t.TempDir()
	d.dictionary, err = dictionary.Load(d.plan.Input)
	must(t, err)
	return d
}

func (d *database) source(t testing.TB, log string) change.Source {
	plan := *d.plan
	plan.Input.Redo.Paths = []grammar.Path{{Path: log}}
	selected, err := d.dictionary.Select(plan.Selection, &plan.Mapping)
	must(t, err)
	source, err := redo.New(&plan, d.dictionary, selected)
	must(t, err)
	return source
}

// FuzzRedo takes a log of each block size through the listing, and through the whole source to decoded values.
func FuzzRedo(f *testing.F) {
	var seeds [][]byte
	var known []*database
	for i := range uint64(databases) {
		known = append(known, newDatabase(f, i))
		seeds = append(seeds, get(f, known[i].log))
	}
	dir := f.TempDir()
	read := func(t testing.TB, data []byte) (rows int, err error) {
		repairBlocks(data)
		path := put(t, dir, "log", data)
		header, err := logfile.ReadHeader(path, true)
		if err != nil {
			return 0, err
		}
		all := dump.Options{Summary: true, Transactions: true, Records: true, Checksums: true}
		listed := dump.Logs(t.Context(), []*logfile.Header{header}, all, func(item dump.Item) error {
			_ = item.String()
			return nil
		})
		if rows, _, err = drain(t, known[header.DBID%databases].source(t, path), change.Stored{}, math.MaxInt); errors.Is(err, io.EOF) {
			err = listed
		}
		return rows, err
	}
	for i, seed := range seeds {
		if rows, err := read(f, seed); rows == 0 || err != nil {
			f.Fatalf("seed %d has %d rows, %v", i, rows, err)
		}
	}
	Run(f, 150, seeds, func(t *testing.T, data []byte) {
		// The source gives a bad block of an online log some seconds to mend. On this clock they take none.
		synctest.Test(t, func(t *testing.T) { _, _ = read(t, data) })
	})
}
