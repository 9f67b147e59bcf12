package fuzz

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/redoload/redoload/loader/source/redo/dump"
	"github.com/redoload/redoload/loader/source/redo/logfile"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

// repairBlocks gives each block of a log the checksum of what it now holds.
func repairBlocks(log []byte) {
	const size = 512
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

// FuzzRedo goes from a log's headers through blocks, records and vectors to rows, and to the text of DDL.
func FuzzRedo(f *testing.F) {
	var seeds [][]byte
	for i := range uint64(16) {
		work := model.Mixed(i, 5)
		work.Columns, work.Open, work.RowsPerTransaction, work.Longs = 4, 2, 2, false
		if work.IndexOrganized = i%3 == 0; i%5 == 0 {
			work.DDL = 0.3
		}
		options := redolog.Awkward(i)
		options.Version = []redolog.Version{redolog.V11, redolog.V12, redolog.V19, redolog.V23}[i%4]
		if options.Mixed, options.Dictionary, options.BigEndian = true, true, i >= 12; options.Version == redolog.V11 {
			options.Container = 0
		}
		logs, err := redolog.WriteAll(f.TempDir(), options, workload(f, work).Events())
		must(f, err)
		seeds = append(seeds, get(f, logs[0].Path))
	}
	dir := f.TempDir()
	read := func(t testing.TB, data []byte) error {
		repairBlocks(data)
		header, err := logfile.ReadHeader(put(t, dir, "log", data), true)
		if err != nil {
			return err
		}
		all := dump.Options{Summary: true, Transactions: true, Records: true, Checksums: true}
		return dump.Logs(t.Context(), []*logfile.Header{header}, all, func(item dump.Item) error {
			_ = item.String()
			return nil
		})
	}
	for _, seed := range seeds {
		must(f, read(f, seed))
	}
	Run(f, 150, seeds, func(t *testing.T, data []byte) { _ = read(t, data) })
}
