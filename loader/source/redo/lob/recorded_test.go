package lob

import (
	"encoding/hex"
	"slices"
	"strconv"
	"testing"
	"unicode/utf16"

	"github.com/redoload/redoload/loader/source/redo/logfile"
	"github.com/redoload/redoload/regress/recorded"
)

func unhex(t testing.TB, text string) []byte {
	t.Helper()
	data, err := hex.DecodeString(text)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func stated[T comparable](t *testing.T, what string, got T, want *T) {
	t.Helper()
	if want != nil && got != *want {
		t.Errorf("%s is %v, want %v", what, got, *want)
	}
}

func TestRecordedLocators(t *testing.T) {
	type locatorCase struct {
		Hex          string
		Type         string `json:"lob_type"`
		SecureFile   *bool
		InRow        *bool `json:"in_row"`
		Compressible *bool `json:"compression_enabled"`
		Compressed   *bool
		Length       *int64
		StoredSize   *int64 `json:"compressed_length"`
		Content      *string
	}
	for i, c := range recorded.Lines[locatorCase](t, "column-bytes", "lob-locators.jsonl") {
		t.Run(strconv.Itoa(i+1), func(t *testing.T) {
			column := unhex(t, c.Hex)
			l, err := Parse(column)
			if err != nil {
				t.Fatal(err)
			}
			stated(t, "the type", map[Kind]string{BLOB: "BLOB", CLOB: "CLOB", NCLOB: "NCLOB"}[l.Kind], &c.Type)
			stated(t, "SecureFile", l.SecureFile, c.SecureFile)
			stated(t, "COMPRESS", l.Compressible, c.Compressible)
			stated(t, "compressed", l.Compressed, c.Compressed)
			stated(t, "the size", l.Size, c.Length)
			stated(t, "the stored size", l.StoredSize, c.StoredSize)
			// The source calls an empty BasicFile out of row, although its flags are those of one in the row.
			stated(t, "in row", l.Layout == InRow && (l.SecureFile || l.Size > 0), c.InRow)

			if c.Content != nil {
				want := []byte(*c.Content)
				if l.Kind != BLOB {
					want = nil
					for _, unit := range utf16.Encode([]rune(*c.Content)) {
						want = append(want, byte(unit>>8), byte(unit))
					}
				}
				if got, err := l.Content(); err != nil || !slices.Equal(got, want) {
					t.Errorf("the content is %.40q, %v", got, err)
				}
			}
			if l.Layout == Extents && !l.Compressed {
				var pages int64
				for _, e := range l.extents {
					pages += int64(e.pages)
				}
				if page := int64(8192 - secureOverhead); pages != (l.Size+page-1)/page {
					t.Errorf("%d pages for %d bytes", pages, l.Size)
				}
			}
			for n := range column {
				if _, err := Parse(column[:n]); err == nil {
					t.Errorf("its first %d bytes pass for a locator", n)
				}
			}
		})
	}
}

func TestRecordedMarkers(t *testing.T) {
	type recordCase struct {
		ID, Endian, Version string
		Records             []struct{ Hex string }
		Expect              struct {
			LOB *struct {
				Object    uint32 `json:"object_id"`
				Container uint16 `json:"con_id"`
				ID        string `json:"lob_id"`
				Type      byte
				Column    int
				Operation string
			}
		}
	}
	for _, c := range recorded.Lines[recordCase](t, "redo-records", "cases.jsonl") {
		major, _ := strconv.Atoi(c.Version)
		format, want, markers := logfile.Format{BigEndian: c.Endian == "big", Version: uint32(major) << 24}, c.Expect.LOB, 0
		for _, record := range c.Records {
			vectors, err := new(logfile.Splitter).Split(format, new(format.Record(unhex(t, record.Hex))))
			if err != nil {
				t.Fatal(err)
			}
			for i := range vectors {
				m, isMarker := ReadMarker(format, &vectors[i])
				if want == nil && (isMarker || readEdit(format, vectors, i, &edit{})) {
					t.Errorf("%s: a %s passes for part of a LOB", c.ID, vectors[i].Opcode)
				}
				if want == nil || !isMarker {
					continue
				}
				if markers++; m.Type != want.Type || m.Object != want.Object || m.Column != want.Column || m.Call != want.Operation ||
					vectors[i].Container != want.Container || want.ID != "" && hex.EncodeToString(m.ID[:]) != want.ID {
					t.Errorf("%s: got %+v, want %+v", c.ID, m, *want)
				}
			}
		}
		if want != nil && markers == 0 {
			t.Errorf("%s: no marker is found", c.ID)
		}
	}
}
