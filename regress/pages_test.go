package regress

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoload/redoload/regress/kafkarig"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/require"
	"github.com/redoload/redoload/regress/script"
)

// reader follows a page of the manual in a shell. A block that begins with "$ " has commands, each with
// some lines of its output. One that begins with "! NAME.ini" is a file to save.
type reader struct {
	*program.Folder
	t *testing.T
	// bin is the folder that the page's redoload is in.
	bin string
}

func newReader(t *testing.T) *reader {
	f := program.NewFolder(t)
	return &reader{Folder: f, t: t, bin: filepath.Dir(f.Command().Path)}
}

func page(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func blocks(text string) (list []string) {
	for _, match := range regexp.MustCompile("(?ms)^```\\w*\n(.*?)^```$").FindAllStringSubmatch(text, -1) {
		list = append(list, match[1])
	}
	return list
}

// shell runs a line in a folder, and returns all that it printed.
func (r *reader) shell(dir, line string) string {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), "sh", "-ec", line)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "PATH="+r.bin+":"+os.Getenv("PATH"), "GOBIN="+r.bin)
	output, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("%s: %v\n%s", line, err, output)
	}
	return string(output)
}

func (r *reader) follow(block string) {
	r.t.Helper()
	if name := regexp.MustCompile(`^! (\S+\.ini)\n`).FindStringSubmatch(block); name != nil {
		r.Write(name[1], block)
		return
	} else if !strings.HasPrefix(block, "$ ") {
		r.t.Fatalf("this block is neither a file nor commands:\n%s", block)
	}
	timing := regexp.MustCompile(`[\d.]+s, [\d,]+ rows/s`)
	for step := range strings.SplitSeq(block[len("$ "):], "\n$ ") {
		command, shown, _ := strings.Cut(timing.ReplaceAllString(step, ""), "\n")
		output := timing.ReplaceAllString(r.shell(r.Dir, command), "")
		rest := strings.Split(output, "\n")
		for line := range strings.Lines(shown) {
			at := slices.Index(rest, strings.TrimSuffix(line, "\n"))
			if at < 0 {
				r.t.Fatalf("the page shows %q, but %s prints\n%s", line, command, output)
			}
			rest = rest[at+1:]
		}
	}
}

const walkthroughShop = `
CREATE TABLE shop.customers (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40), city VARCHAR2(40));
CREATE TABLE shop.orders (id NUMBER(10) PRIMARY KEY, status VARCHAR2(10));
INSERT INTO shop.customers VALUES (1, 'Harbour Books', 'Lisbon');
INSERT INTO shop.orders VALUES (100, 'NEW'), (101, 'NEW');
COMMIT;
INSERT INTO shop.orders VALUES (103, 'NEW');
UPDATE shop.orders SET status = 'SHIPPED' WHERE id = 100;
DELETE FROM shop.orders WHERE id = 101;
COMMIT;`

func TestWalkthrough(t *testing.T) {
	require.Program(t, "sqlite3", "install the sqlite3 package")
	r, broker := newReader(t), kafkarig.Fake(t)
	shop, err := script.Events(walkthroughShop)
	r.Must(err)
	m := newMining(t, oraclerig.Options{PDB: "SHOPPDB", Password: "PASSWORD"}, shop.Tables, shop.Events[0])
	m.playCommits(1)
	text := strings.NewReplacer("db1.example.com:1521/SHOPCDB", m.server.Address()+"/"+m.server.Service(),
		"k1.example.com:9092", broker).Replace(page(t, "docs/walkthrough.md"))
	if strings.Contains(text, "example.com") {
		t.Fatal("the page names a host that has no stand-in")
	}
	for section := range strings.SplitSeq(text, "\n## ") {
		if strings.HasPrefix(section, "4. Pick up the changes") {
			m.playAll()
		}
		for _, block := range blocks(section) {
			if strings.HasPrefix(block, "{") {
				wantShownMessage(t, broker, "shop.CUSTOMERS", block)
			} else {
				r.follow(block)
			}
		}
	}
	if got := askSQLite(t, r.Path("shop/copy.db"), "SELECT ID, STATUS FROM ORDERS"); got != "100|SHIPPED 103|NEW" {
		t.Error(got)
	}
	if setup := r.Read("setup.sql"); !strings.Contains(setup, "GRANT LOGMINING") {
		t.Error(setup)
	}
}

// wantShownMessage wants a topic of one message, with each member that the page shows.
func wantShownMessage(t *testing.T, broker, topic, shown string) {
	t.Helper()
	var got, want map[string]json.RawMessage
	if err := json.Unmarshal([]byte(shown), &want); err != nil {
		t.Fatal(err)
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	records := client.PollFetches(ctx).Records()
	if len(records) != 1 || json.Unmarshal(records[0].Value, &got) != nil {
		t.Fatalf("%s has %v", topic, records)
	}
	for name, value := range want {
		if !bytes.Equal(got[name], value) {
			t.Errorf("the page shows %s as %s, but it is %s", name, value, got[name])
		}
	}
}

func TestControlFilesOfTheReadmeAndTheMigrationAreSound(t *testing.T) {
	t.Setenv("ORACLE_PASSWORD", "unused")
	for name, file := range map[string]string{"README.md": "hr.ini", "docs/migrating.md": "shop.ini"} {
		r := newReader(t)
		for _, block := range blocks(page(t, name)) {
			if strings.HasPrefix(block, "! ") {
				r.follow(block)
			}
		}
		if plan := r.Succeed("check", file).Stdout; strings.Contains(plan, "no effect") {
			t.Error(plan)
		}
	}
}
