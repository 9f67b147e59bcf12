package formats

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/constants"
)

func TestTodaysProgramGoesOnFromEachSample(t *testing.T) {
	for _, of := range stories() {
		for _, commit := range of.commits {
			t.Run(of.name+"."+commit, func(t *testing.T) {
				t.Parallel()
				of.end(restored(t, of, commit))
			})
		}
	}
}

// format is a stored one, with its row in the manual.
type format struct {
	row, file, constant string
	// Each of the places needs a sample of each version.
	places []place
}

// place is where samples state a version: in the files that match, as the pattern's group.
type place struct{ files, pattern string }

func formats() []format {
	const envelope = `"version":(\d+),"crc32":\d+,"position"`
	return []format{
		{"Position", "loader/change/position.go", "positionVersion", []place{{``, envelope}}},
		{"Cursor and records", "loader/change/format.go", "PartVersion", []place{
			{`^xstream`, `"cursor":\{"format":(\d+)`}, {`^queue\.`, `"cursor":\{"version":(\d+)`}, {`^queue-in-a-topic`, `"cursor":\{"version":(\d+)`},
			{``, `"table/SHOP.PART":\{"format":(\d+)`}, {``, `"redo/tables":\{"format":(\d+)`}, {``, `"gaps":\{"version":(\d+)`},
		}},
		{"Saved dictionary", "loader/oracle/dictionary/saved.go", "savedFormat", []place{{``, `"redoload_dictionary": (\d+)`}}},
		{"Discard file", "loader/discard/file.go", "formatVersion", []place{{``, `"redoload_discards":(\d+)`}}},
		{"Queue folder", "loader/queue/segment.go", "version", []place{
			{`\.seg$`, `"version":(\d+),"format":"Native"`}, {`\.seg$`, `"version":(\d+),"format":"SQL"`}, {`head\.json$`, `^\{"version":(\d+)`},
		}},
		{"Frame", "loader/queue/native/frame.go", "version", []place{
			{`^queue\..*\.seg$`, `N([\x01-\x1f])R`}, {`^queue-in-sql.*\.seg$`, `N([\x01-\x1f])S`}, {`topics/load$`, `N([\x01-\x1f])R`},
		}},
		{"`status.json`", "loader/monitor/record.go", "recordVersion", []place{{`status\.json$`, `^\{"version":(\d+)`}}},
	}
}

func (p place) versions(t *testing.T) map[int]bool {
	found, files, pattern := map[int]bool{}, regexp.MustCompile(p.files), regexp.MustCompile(p.pattern)
	for _, of := range stories() {
		for _, commit := range of.commits {
			for name, content := range storedIn(t, sampleDir(of, commit)) {
				if !files.MatchString(path.Join(of.name+"."+commit, name)) {
					continue
				}
				for _, match := range pattern.FindAllSubmatch(plain(t, name, content), -1) {
					version, err := strconv.Atoi(string(match[1]))
					if err != nil {
						version = int(match[1][0])
					}
					found[version] = true
				}
			}
		}
	}
	return found
}

func TestEachVersionHasASampleAndIsInTheManual(t *testing.T) {
	page, err := os.ReadFile("../../docs/formats.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range formats() {
		newest := constants.Value(t, f.file, f.constant)
		if row := fmt.Sprintf("\n| %s | %d |", f.row, newest); !strings.Contains(string(page), row) {
			t.Errorf("docs/formats.md has no row that begins %q", row[1:])
		}
		for _, p := range f.places {
			for found, version := p.versions(t), 1; version <= newest; version++ {
				if !found[version] {
					t.Errorf("%s: no sample has version %d as %#q; doc.go says how to add one", f.row, version, p.pattern)
				}
			}
		}
	}
}

func TestNoFormatIsLeftOut(t *testing.T) {
	listed := map[string]bool{}
	for _, f := range formats() {
		listed[f.file] = true
	}
	root, declares := os.DirFS("../.."), regexp.MustCompile(`(?m)^(?:\t|const )(version|\w+Version|\w+Format) += (?:\d|iota)`)
	for _, top := range []string{"cmd", "loader", "targets"} {
		err := fs.WalkDir(root, top, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
				return err
			}
			text, err := fs.ReadFile(root, name)
			if match := declares.FindSubmatch(text); match != nil && !listed[name] {
				t.Errorf("%s declares %s, which formats does not list", name, match[1])
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
