package formats

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/queue/native"
	"github.com/redoload/redoload/loader/state"
)

// Nothing is known of a newer format but where it states its number, so these have other shapes too.
const (
	newerPosition = `{"version":99,"crc32":"none","position":[]}`
	newerPart     = `{"format":99,"threads":"all","versions":0}`
	segment       = "q/000000000001.seg"
)

// writers returns the commands that could write what the loader has stored.
func writers(s *site) []string {
	commands := []string{
		"run load.ini", "position load.ini --set-scn 1000004", "position load.ini --reset", "position load.ini --accept",
		"position load.ini --skip-xid " + openXID, "discards load.ini --retry", "discards load.ini --drop all",
	}
	if s.live {
		commands = append(commands, "resync load.ini SHOP.PART")
	}
	return commands
}

func TestANewerFormatIsRefusedAndLeftUntouched(t *testing.T) {
	reader := []string{"run reader.ini"}
	for _, c := range []struct {
		name, story string
		raise       func(*site)
		// only is nil for all writers.
		only []string
	}{
		{"position in the state folder", "redo-to-file", func(s *site) {
			s.Write("load.state/position.json", `{"position":`+newerPosition+`,"records":[]}`)
		}, nil},
		{"cursor in the state folder", "xstream-to-file", func(s *site) {
			s.save("load.state", func(p *change.Position) { p.Cursor = json.RawMessage(newerPart) })
		}, nil},
		{"record in the state folder", "redo-to-file", func(s *site) {
			s.save("load.state", func(*change.Position) {}, change.Record{Key: "redo/tables", Value: json.RawMessage(newerPart)})
		}, nil},
		{"position in the high-water table", "discards", func(s *site) { s.sql("UPDATE redoload_highwater SET position = ?", newerPosition) }, nil},
		{"record in the high-water table", "discards", func(s *site) {
			s.sql("UPDATE redoload_highwater_records SET content = ? WHERE name = 'table/SHOP.PART'", newerPart)
		}, nil},
		{"position in a topic", "logminer-to-kafka", func(s *site) { s.send("redoload.load", "load/position", newerPosition) }, nil},
		{"record in a topic", "logminer-to-kafka", func(s *site) { s.send("redoload.load", "load/record/table/SHOP.PART", newerPart) },
			[]string{"run load.ini", "position load.ini --reset"}},
		{"discard file", "discards", func(s *site) {
			s.replace("load.discards", `"redoload_discards":1`, `"redoload_discards":99,"loader":[]`)
		}, nil},
		{"dictionary", "saved-rows-to-sqlite", func(s *site) { s.replace("dictionary.json", `"redoload_dictionary": 1`, `"redoload_dictionary": 99`) },
			[]string{"run load.ini", "position load.ini --accept", "discards load.ini --retry", "dictionary live.ini --out dictionary.json"}},
		{"position of a queue", "queue", func(s *site) {
			s.save("q", func(p *change.Position) {
				p.Target = bytes.Replace(p.Target, []byte(`"version":1`), []byte(`"version":99`), 1)
			})
		}, nil},
		{"head of a queue", "queue-in-sql", func(s *site) { s.replace("q/head.json", `"version":1`, `"version":99`) }, nil},
		{"head of a queue, for a reader", "queue", func(s *site) { s.replace("q/head.json", `"version":1`, `"version":99`) }, reader},
		{"frames of a queue", "queue", raiseSegment, reader},
		{"frames of a queue in SQL", "queue-in-sql", raiseSegment, reader},
		{"frames of a topic", "queue-in-a-topic", func(s *site) {
			s.exits(0, "run reader.ini")
			first := s.kafka.Messages("load")[0]
			s.send("load", string(first.Key), string(raisedFrames(s, first.Value)))
		}, reader},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			of := stories()[slices.IndexFunc(stories(), func(of story) bool { return of.name == c.story })]
			s := restored(t, of, of.commits[len(of.commits)-1])
			if c.raise(s); c.only == nil {
				c.only = writers(s)
			}
			before := s.lasting()
			for _, line := range c.only {
				got := s.Run(strings.Fields(line)...)
				if got.Exit != 1 && got.Exit != 2 || !regexp.MustCompile(`has format 99, .*\n +cure: run the newer redoload`).MatchString(got.Stderr) {
					t.Errorf("%s: exit %d\n%s", line, got.Exit, got.Stderr)
				}
				if diff := cmp.Diff(before, s.lasting(), cmp.Comparer(bytes.Equal)); diff != "" {
					t.Fatalf("%s has changed what is stored (-before +after):\n%s", line, diff)
				}
			}
		})
	}
}

// lasting leaves out what each run writes anew, and no later run needs.
func (s *site) lasting() stored {
	all := s.stored()
	maps.DeleteFunc(all, func(path string, _ []byte) bool {
		return strings.HasSuffix(path, "/status.json") || strings.HasPrefix(path, "q/readers/")
	})
	return all
}

func (s *site) replace(path, old, with string) {
	s.put(path, []byte(strings.Replace(s.Read(path), old, with, 1)))
}

func (s *site) send(topic, key, value string) {
	s.kafka.Send(topic, &kgo.Record{Key: []byte(key), Value: []byte(value)})
}

// save stores a folder's position again, with sound checksums.
func (s *site) save(dir string, edit func(*change.Position), records ...change.Record) {
	store := state.NewStore(s.Path(dir))
	found, err := store.Open(change.Resume)
	s.Must(err)
	edit(found.Position)
	s.Must(store.Save(*found.Position, records))
}

func raiseSegment(s *site) { s.put(segment, raisedFrames(s, []byte(s.Read(segment)))) }

func raisedFrames(s *site, frames []byte) []byte {
	const checksumAt = 20
	for rest := frames; len(rest) > 0; {
		size, err := native.FrameSize(rest)
		s.Must(err)
		rest[1] = 99
		covered := slices.Concat(rest[:checksumAt], rest[native.HeaderSize:size])
		binary.LittleEndian.PutUint32(rest[checksumAt:], crc32.Checksum(covered, crc32.MakeTable(crc32.Castagnoli)))
		rest = rest[size:]
	}
	return frames
}
