package formats

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"
	_ "modernc.org/sqlite"

	"github.com/redoload/redoload/regress/kafkarig"
	"github.com/redoload/redoload/regress/mined"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/script"
	"github.com/redoload/redoload/regress/xstreamrig"
)

func TestMain(m *testing.M) { program.Main(m) }

// site is a story's folder and servers.
type site struct {
	*program.Folder
	t *testing.T
	// released is the path of the program to run in place of today's.
	released string
	// arrive gives the source all of a script, which begins as the last one did.
	arrive func(sql string)
	live   bool
	kafka  *kafkarig.Admin
	topics []string
}

func newSite(t *testing.T, of story) *site {
	s := &site{Folder: program.NewFolder(t), t: t}
	of.setUp(s)
	return s
}

func (s *site) control(lines ...string) { s.Write("load.ini", lines...) }

func (s *site) command(line string) *exec.Cmd {
	cmd := s.Command(strings.Fields(line)...)
	if s.released != "" {
		cmd.Path = s.released
	}
	return cmd
}

func (s *site) exits(code int, line string) {
	s.t.Helper()
	cmd := s.command(line)
	if output, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != code {
		s.t.Fatalf("redoload %s: %v, want exit status %d\n%s", line, err, code, output)
	}
}

func (s *site) events(sql string) script.Result {
	result, err := script.Events(sql)
	s.Must(err)
	return result
}

func (s *site) fromRedo() string {
	s.live, s.arrive = false, func(sql string) {
		dictionary, err := script.Render(sql, s.Path("input/logs"))
		s.Must(err)
		s.Write("input/tables.sql", dictionary)
	}
	return "input~redo~input/logs\nDictionary~input/tables.sql\nObject~SHOP.PART~70001\nObject~SHOP.DOC~70003"
}

func (s *site) fromSavedRows() string {
	s.live, s.arrive = false, func(sql string) {
		var rows strings.Builder
		s.Must(mined.WriteCSV(&rows, mined.All(mined.Options{}, slices.Values(s.events(sql).Events[0])), mined.Export{}))
		s.Write("input/rows.csv", rows.String())
	}
	return "input~logminer~input/rows.csv"
}

func (s *site) database() *oraclerig.Server {
	server, err := oraclerig.Start(oraclerig.Options{})
	s.Must(err)
	s.t.Cleanup(server.Close)
	server.Create(s.events(firstHalf).Tables...)
	return server
}

func (s *site) playWith(play func(...model.Event)) {
	played := 0
	s.live, s.arrive = true, func(sql string) {
		events := s.events(sql).Events[0]
		play(events[played:]...)
		played = len(events)
	}
}

func (s *site) fromLogMiner() string {
	server := s.database()
	s.playWith(server.Play)
	return strings.Join(server.ControlLines(), "\n")
}

func (s *site) fromXStream() string {
	outbound := xstreamrig.Start(s.t, xstreamrig.Options{Source: s.database()})
	s.playWith(outbound.Play)
	return strings.Join(outbound.ControlLines(), "\n")
}

// withKafka makes these topics, each with one partition, and returns the line that names the broker.
func (s *site) withKafka(topics ...string) string {
	s.kafka, s.topics = kafkarig.NewAdmin(s.t, kafkarig.Fake(s.t)), topics
	for _, topic := range topics {
		policy := "delete"
		if strings.HasPrefix(topic, "redoload.") {
			policy = "compact"
		}
		s.kafka.Create(topic, 1, "cleanup.policy", policy)
	}
	return "kafka~connect~" + s.kafka.Address
}

// sql runs a statement in the SQLite target, and returns the first column of its rows.
func (s *site) sql(statement string, args ...any) (cells []string) {
	s.t.Helper()
	db, err := sql.Open("sqlite", s.Path("copy.db"))
	s.Must(err)
	defer db.Close()
	rows, err := db.Query(statement, args...)
	s.Must(err)
	defer rows.Close()
	for rows.Next() {
		cells = append(cells, "")
		s.Must(rows.Scan(&cells[len(cells)-1]))
	}
	s.Must(rows.Err())
	return cells
}

func (s *site) want(got, want []string) {
	s.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Fatalf("(-want +got):\n%s", diff)
	}
}

func (s *site) wantTables() {
	s.t.Helper()
	s.want(s.sql("SELECT id || ' ' || quote(name) FROM part ORDER BY id"), []string{"2 'it''s'", "3 'pin'", "4 NULL"})
	s.want(s.sql("SELECT n FROM tick ORDER BY n"), []string{"1", "2"})
}

func (s *site) brief(message []byte) string {
	var m struct {
		Op, Table     string
		Before, After json.RawMessage
	}
	if s.Must(json.Unmarshal(message, &m)); m.Op == "delete" {
		m.After = m.Before
	}
	return fmt.Sprintf("%s %s %s", m.Table, m.After, m.Op)
}

func (s *site) inFile() (messages []string) {
	for line := range strings.Lines(s.Read("changes.jsonl")) {
		messages = append(messages, s.brief([]byte(line)))
	}
	return messages
}

func (s *site) inTopic() (messages []string) {
	for _, record := range s.kafka.Messages("changes") {
		if record.Value != nil {
			messages = append(messages, s.brief(record.Value))
		}
	}
	return messages
}

// stored is all that loaders have written, by path. A topic is topics/NAME, with a message of JSON on each line.
type stored map[string][]byte

type message struct{ Key, Value []byte }

func storedIn(t *testing.T, dir string) stored {
	t.Helper()
	all, files := stored{}, os.DirFS(dir)
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		given := strings.HasPrefix(path, "input/") || strings.HasSuffix(path, ".ini")
		if err == nil && !entry.IsDir() && !given && entry.Name() != "lock" && entry.Name() != "running" {
			all[path], err = fs.ReadFile(files, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func (s *site) stored() stored {
	all := storedIn(s.t, s.Dir)
	for _, topic := range s.topics {
		var lines bytes.Buffer
		for _, record := range s.kafka.Messages(topic) {
			if !bytes.HasSuffix(record.Key, []byte("/owner")) { // each run claims the topic anew
				s.Must(json.NewEncoder(&lines).Encode(message{record.Key, record.Value}))
			}
		}
		all["topics/"+topic] = lines.Bytes()
	}
	return all
}

func messagesOf(t *testing.T, topic []byte) (records []*kgo.Record) {
	for line := range bytes.Lines(topic) {
		var m message
		if err := json.Unmarshal(line, &m); err != nil {
			t.Fatal(err)
		}
		records = append(records, &kgo.Record{Key: m.Key, Value: m.Value})
	}
	return records
}

// restored returns a story's site with a sample in place, and the whole input.
func restored(t *testing.T, of story, commit string) *site {
	t.Helper()
	s := newSite(t, of)
	for path, content := range storedIn(t, sampleDir(of, commit)) {
		if topic, is := strings.CutPrefix(path, "topics/"); is {
			s.kafka.Send(topic, messagesOf(t, content)...)
		} else {
			s.put(path, content)
		}
	}
	s.arrive(firstHalf + secondHalf)
	return s
}

func (s *site) put(path string, content []byte) {
	s.Write(path) // makes its folder
	s.Must(os.WriteFile(s.Path(path), content, 0o600))
}

func sampleDir(of story, commit string) string { return "samples/" + of.name + "." + commit }
