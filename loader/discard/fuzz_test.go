package discard

import (
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/fuzz"
)

// FuzzFile reads a file as a retry does, whatever its digest.
func FuzzFile(f *testing.F) {
	r, dir := newRig(f, 0), f.TempDir()
	rows := r.rows(">1a@1", "1a>1b@1", "2c>", "3?>3d")
	rows[0].After[1] = change.Spilled(io.NewSectionReader(strings.NewReader("large"), 0, 5))
	r.commit(rows, 1, 3, 4)
	r.file.Skip(change.XID{Sequence: 1}, "skipped")
	r.sift(r.rows(">4e"), 1)
	r.file.Close()
	seed, err := os.ReadFile(r.path)
	must(f, err)
	retry := func(t testing.TB, data []byte) (count int) {
		must(t, os.WriteFile(r.path, data, 0o600))
		_, _, _ = List(r.path)
		file, err := read(r.path)
		if err != nil {
			return 0
		}
		file.rehearsal = true
		file.Review([]*change.Map{r.m})
		sieve, done := file.Retry([]*change.Map{r.m}, change.Null(), dir)
		defer done()
		if sieve == nil {
			return 0
		}
		if rows, err := sieve.Rows(); err == nil && rows != nil {
			_ = rows.Scan(func(batch []change.Row) error {
				for _, row := range batch {
					for _, value := range slices.Concat(row.Before, row.After) {
						if got, err := io.Copy(io.Discard, value.Open()); err != nil || got != value.Open().Size() {
							t.Fatalf("a value of %d bytes has %d, %v", value.Open().Size(), got, err)
						}
					}
				}
				count += len(batch)
				return nil
			})
		}
		return count
	}
	if count := retry(f, seed); count != 5 {
		f.Fatalf("the seed has %d changes", count)
	}
	for _, size := range []string{"-1", "4", "6", "99999999999"} {
		if count := retry(f, []byte(strings.Replace(string(seed), `"size":5`, `"size":`+size, 1))); count != 0 {
			f.Errorf("a value of 5 bytes was retried as one of %s", size)
		}
	}
	fuzz.Run(f, 200, [][]byte{seed}, func(t *testing.T, data []byte) { retry(t, data) })
}
