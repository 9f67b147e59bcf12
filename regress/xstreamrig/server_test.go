package xstreamrig

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/script"
)

// The commits have the SCNs 1000002 and 1000004.
const (
	twoCommits = `CREATE TABLE a.t (at TIMESTAMP); CREATE TABLE a.doc (body CLOB);
		INSERT INTO a.t VALUES (TIMESTAMP '1987-03-07 01:44:39'); COMMIT;
		INSERT INTO a.doc VALUES (REPEAT('ab', 200000)); COMMIT;`
	first   = "logon attach receive receive "
	batch   = first + "receive chunks receive receive "
	gotAll  = "INSERT COMMIT INSERT COMMIT end"
	goodbye = " end close"
)

// probe builds testdata/probe.c, and returns a function that runs its steps against a server.
func probe(t *testing.T) func(*Server, string) string {
	s, binary := Start(t, Options{}), filepath.Join(t.TempDir(), "probe")
	s.must(cc("-o", binary, "testdata/probe.c", "-L"+s.dir, "-lclntsh"))
	return func(s *Server, steps string) string {
		cmd := exec.Command(binary, strings.Fields(steps)...)
		cmd.Env = append(os.Environ(), "LD_LIBRARY_PATH="+s.dir)
		output, err := cmd.CombinedOutput()
		if err != nil {
			output = append(output, err.Error()...)
		}
		return strings.TrimSpace(string(output))
	}
}

func events(t *testing.T) []model.Event {
	result, err := script.Events(twoCommits)
	if err != nil {
		t.Fatal(err)
	}
	return result.Events[0]
}

func played(t *testing.T, o Options) *Server {
	s := Start(t, o)
	s.Play(events(t)...)
	return s
}

func TestLibrary(t *testing.T) {
	run := probe(t)
	for name, test := range map[string]struct{ steps, want, violation string }{
		"a correct client":        {batch + "low=4 detach" + goodbye, gotAll, ""},
		"an SCN's own commits":    {"logon attach=4 receive", "INSERT", ""},
		"after the last commit":   {"logon attach=5 receive", "end", ""},
		"a getter":                {"logon attach receive year", "INSERT 1987", ""},
		"a callback":              {"logon attach=5 callback=-24200", "", ""},
		"records that it frees":   {"logon attach-owning receive free receive free" + goodbye, "INSERT COMMIT", ""},
		"a bad password":          {"bad-password", "ORA-1017", ""},
		"another server":          {"logon attach-elsewhere", "ORA-26701", ""},
		"another version":         {"logon attach-v1=1", "ORA-26958", ""},
		"a second client":         {"logon attach logon attach", "ORA-26812", ""},
		"no session":              {"logon end attach", "ORA-1012", "not logged on"},
		"no attach":               {"logon receive", "ORA-26872", "not attached"},
		"two attaches":            {"logon attach attach", "ORA-26811", "twice"},
		"a used connection":       {"logon attach-elsewhere attach", "ORA-26701 ORA-26811", "same connection"},
		"another thread":          {"logon attach thread", "ORA-24909", "another thread"},
		"a chunk out of turn":     {"logon attach receive chunk", "INSERT ORA-26867", "no chunk"},
		"unread chunks":           {first + "receive receive", "INSERT COMMIT INSERT ORA-26868", "unread chunks"},
		"a detach in a batch":     {first + "detach", "INSERT COMMIT ORA-26869", "during a batch"},
		"an insert's old list":    {"logon attach receive list=0", "INSERT ORA-21560", "no list 0"},
		"a commit's new list":     {first + "list=1", "INSERT COMMIT ORA-21560", "no list 1"},
		"mode 1 on the old list":  {"logon attach receive old-only", "INSERT ORA-26884", "mode 1"},
		"a copied value":          {"logon attach receive year=1", "INSERT ORA-21560", "a copy"},
		"an expired record":       {first + "earlier", "INSERT COMMIT ORA-21560", "has been freed"},
		"an expired pointer":      {"logon attach receive stale", "INSERT COMMIT signal: segmentation fault", ""},
		"an expired chunk":        {first + "receive chunk stale=1", "INSERT COMMIT INSERT signal: segmentation fault", ""},
		"the library's record":    {"logon attach receive free", "INSERT ORA-21560", "library owns"},
		"a record freed twice":    {"logon attach-owning receive free free", "INSERT ORA-21560", "has been freed"},
		"a leaked record":         {"logon attach-owning receive" + goodbye, "INSERT", "leak: 1 records"},
		"leaked handles":          {"logon logon logon logon", "", "leak: 20 handles"},
		"a handle freed twice":    {"logon close close", "-2", "not a live handle"},
		"a falling watermark":     {batch + "low=4 low=3", gotAll + " ORA-26876", "went down"},
		"a watermark ahead":       {first + "low=3", "INSERT COMMIT ORA-21560", "above all"},
		"an attach below it":      {batch + "low=4 detach logon attach=3", gotAll + " ORA-21560", "below the low"},
		"a call in a callback":    {"logon attach callback", "", "during a callback"},
		"a callback's bad answer": {"logon attach callback=7", "INSERT ORA-26824", "returned 7"},
	} {
		t.Run(name, func(t *testing.T) {
			s := played(t, Options{})
			got, violations := run(s, test.steps), strings.Join(s.Violations(), "\n")
			if got = strings.TrimSuffix(got, " (core dumped)"); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
			if !strings.Contains(violations, test.violation) || (violations == "") != (test.violation == "") {
				t.Errorf("the violations are %q, want %q", violations, test.violation)
			}
		})
	}
	want := func(t *testing.T, s *Server, steps, want string) {
		if t.Helper(); run(s, steps) != want {
			t.Fatalf("%s: want %q; the errors are %v", steps, want, s.Errors())
		}
	}
	t.Run("the low position outlives a client once the next batch has begun", func(t *testing.T) {
		s := played(t, Options{})
		if want(t, s, batch+"low=3", gotAll); len(s.Low()) > 0 || s.Leaked() != 6 {
			t.Fatalf("low position %s, %d handles", s.Low(), s.Leaked())
		}
		if want(t, s, batch+"low=3 receive"+goodbye, gotAll+" end"); s.Low().CommitSCN() != 1000003 || s.Leaked() != 0 {
			t.Fatalf("low position %s, %d handles", s.Low(), s.Leaked())
		}
		want(t, s, "logon attach receive chunks receive receive", "INSERT COMMIT end")
		if !slices.Contains(s.Descriptors(), "(A=b)") || !slices.Contains(s.Logons(), "1 loader/secret") {
			t.Fatal(s.Descriptors(), s.Logons())
		}
	})
	t.Run("a watermark that never reached the server", func(t *testing.T) {
		s := played(t, Options{})
		if want(t, s, batch+"low=3 end logon attach=3", gotAll); s.Overtaken() != "" {
			t.Fatal(s.Overtaken())
		}
		if want(t, s, "logon attach=2", ""); s.Overtaken() == "" {
			t.Fatal("it went unseen")
		}
	})
	t.Run("the fetch low position counts only after an empty batch", func(t *testing.T) {
		s := played(t, Options{Batch: 1})
		s.Advance(10)
		if want(t, s, first+"receive low=14", "INSERT COMMIT end ORA-21560"); len(s.Violations()) != 1 {
			t.Fatal("no violation")
		}
		want(t, s, "logon attach=5 receive low=14", "end")
	})
	t.Run("faults", func(t *testing.T) {
		s := played(t, Options{Version: 1})
		s.Fail(Fault{Call: Attach, Code: 26653, Times: 2})
		s.Fail(Fault{Call: Receive, Code: 25303, After: 1})
		want(t, s, "logon attach logon attach logon attach-v1=1 receive receive receive", "ORA-26653 ORA-26653 INSERT ORA-25303 ORA-3114")
		leave := s.Occupy()
		want(t, s, "logon attach", "ORA-26812")
		leave()
		s.Block()
		want(t, s, "logon attach break-soon receive receive", "ORA-1013 ORA-26877")
	})
	t.Run("an outage", func(t *testing.T) {
		s := Start(t, Options{})
		s.GoAway()
		s.Play(events(t)...)
		want(t, s, "logon", "ORA-12541")
		s.ComeBack()
		want(t, s, "logon attach receive", "end")
		s.Ship(1)
		want(t, s, first+"receive", "INSERT COMMIT end")
		s.CatchUp()
		want(t, s, batch, gotAll)
	})
}

func TestPositionsAndNumbersAreThePublishedOnes(t *testing.T) {
	v1, v2 := Server{options: Options{Version: 1}}, Server{options: Options{Version: 2}}
	for got, want := range map[string]string{
		v2.position(3691130, 1, 3691126, 1).String():                  "000000000038527a00000001000000010000000000385276000000010000000102",
		v1.position(0xc84ea, 0, 0, 0).String():                        "0000000c84ea00000000000000000000000c84ea000000000000000001",
		inMemory(typeNumber, model.Scaled(-2767, 0))[:5]:              "\x04\x3d\x4a\x22\x66",
		inMemory(typeNumber, model.Scaled(100000, 0))[:3]:             "\x02\xc3\x0b",
		inMemory(typeDate, model.Date(model.NewClock().Time))[2:][:5]: "\x01\x01\x00\x00\x00",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
