package secrets

import (
	"database/sql"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/regress/require"
)

func setups() []setup { return slices.Concat(sources(), databases(), services(), topics()) }

// commands returns a line for each command that reads a control file, and for each way in which it prints.
func commands() []string {
	return []string{
		"check FILE", "check --json FILE", "check --connect FILE", "run --dry-run FILE", "status FILE", "status --json FILE",
		"position FILE", "position --json FILE", "dictionary FILE", "script FILE source", "script FILE target", "compare FILE",
		"compare --repair --json FILE", "resync FILE SHOP.PART", "discards FILE", "discards --retry FILE", "dump --json queue", "position --reset FILE",
	}
}

const logged = "Logging~debug~json~run.log"

// At the small size, one trial has all commands. The others have the run, and after a refusal one more command in turn.
func TestNoSecretShows(t *testing.T) {
	t.Parallel()
	turn := 0
	for i, setup := range setups() {
		for _, fate := range []fate{accepted, refused, closed, malformed} {
			if setup.only != nil && !slices.Contains(setup.only, fate) {
				continue
			}
			others := commands()
			if turn++; require.Size(0, 1) == 0 && (i > 0 || fate != accepted) {
				others = others[turn%len(others):][:1]
				if fate != refused {
					others = nil
				}
			}
			t.Run(setup.name+"/"+string(fate), func(t *testing.T) {
				t.Parallel()
				r := trial{newSite(t), fate}
				r.Write(control, append(setup.lines(r), logged)...)
				first := "run --json FILE"
				if fate == malformed {
					first = "check FILE" // nothing may connect unless the address is refused
				}
				result := r.run(first)
				if !slices.Contains(fate.exits(), result.Exit) {
					t.Fatalf("exit %d\n%s", result.Exit, result.Stderr)
				}
				r.searchFiles()
				for _, command := range others {
					r.run(command)
				}
				r.searchFiles()
			})
		}
	}
}

func TestNoSecretShowsInMetricsOrDiscards(t *testing.T) {
	t.Parallel()
	r := trial{newSite(t), accepted}
	db, err := sql.Open("sqlite", r.Path("copy.db"))
	r.Must(err)
	_, err = db.ExecContext(t.Context(), "CREATE TABLE PART (ID INTEGER PRIMARY KEY CHECK (ID < 2), NAME TEXT)")
	r.Must(err)
	r.Must(db.Close())
	address := r.closedPort()
	r.Write(control, append(sources()[0].lines(r), logged, "Metrics~"+address, "On_Error~discard", "Mask_Key~"+r.inFile(marker), "Mask~SHOP.PART~NAME~MASK_HASH(NAME)")...)
	get := func(route string) string {
		answer, err := http.Get("http://" + address + route) //nolint:noctx // it ends with the program
		if err != nil {
			return ""
		}
		defer answer.Body.Close()
		body, _ := io.ReadAll(answer.Body) // what has come is searched
		r.search(route, body)
		return string(body)
	}
	stop := r.background(func(int) bool { return r.Read("load.discards") != "" && strings.Contains(get("/metrics"), "PART") }, "run", "--follow", control)
	if get("/health") == "" {
		t.Error("/health does not answer")
	}
	r.run("status --json FILE")
	r.run("discards --retry FILE")
	stop()
	r.wantPrivate("load.state", "load.discards")
	r.searchFiles()
}

// secretLines has a sound line for each directive with a secret, and for each address that can hold one.
func secretLines() []string {
	return []string{
		"oracle~password~" + plain, "Validation~loader~" + plain, "Mask_Key~" + plain, "api~header~X-Key~" + plain,
		"kafka~property~sasl.password~" + plain, "kafka~avro~login~loader~" + plain, "kafka~avro~token~" + plain,
		"kafka~avro~SchemaRegistry~https://" + login(plain) + "@127.0.0.1",
		"output~api~synch~https://" + login(plain) + "@127.0.0.1", "output~api~synch~https://127.0.0.1/in?key=" + plain,
		"output~api~synch~exec:program --key " + plain,
		"output~sql~synch~postgres://" + login(plain) + "@127.0.0.1/shop", "output~sql~synch~jdbc:mysql://127.0.0.1/shop?password=" + plain,
		"output~sql~synch~jdbc:sqlserver://127.0.0.1;password=" + plain, "output~sql~synch~odbc:DSN=shop;PWD=" + plain,
		"output~sql~synch~jdbc:oracle:thin:loader/" + plain + "@127.0.0.1:1521:S",
	}
}

// The control file is only read here, and nothing connects. At the small size a line gets every fifth mistake.
func TestAMistakeOnTheLineOfASecretDoesNotShowIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	source, step, failures := s.fromRedo(parts), require.Size(5, 1), 0
	for i, line := range secretLines() {
		last := strings.LastIndex(line, "~")
		keywords, value := line[:last], line[last+1:]
		for j, wrong := range []string{
			line + "~more~and~more~still", line + "~" + value, line + "\n" + line + "2", line + "${UNSET}", line + "${", line + "\x01", line + "\xff",
			keywords + "~'" + value, keywords + `~"` + value, keywords + "~~" + value, keywords + "=" + value, keywords + " " + value, keywords + ":" + value,
			strings.ReplaceAll(line, "~", " "), strings.Replace(line, "~", "~~", 1), line[1:], line[:2] + line[3:], "x" + line,
			"Table~SHOP.X \\\n" + line, keywords + "~ \\\n" + value + "~more~and~more~still", strings.Replace(line, head, head+"~", 1),
			keywords + "~${UNSET:-" + value + "}~more~and~more~still", keywords + "~${file:given.secret}~more~and~more~still",
		} {
			if (i+j)%step != 0 {
				continue
			}
			s.Write("given.secret", value)
			s.Write(control, source, wrong)
			if _, err := grammar.Load(s.Path(control)); err != nil {
				failures++
				s.search("the error for "+strings.NewReplacer(head, "", tail, "").Replace(wrong), []byte(err.Error()))
			}
		}
	}
	if failures < 20*len(secretLines())/step {
		t.Errorf("only %d files were refused", failures)
	}
	s.Write(control, append(secretLines(), "Mask_Key~"+plain+"~more")...)
	s.run("check FILE").Want(t, 2)
	for _, command := range append([]string{"run --json FILE"}, commands()[:require.Size(2, len(commands()))]...) {
		s.run(command)
	}
}

func TestAMistakeInAPropertiesFileDoesNotShowASecret(t *testing.T) {
	t.Parallel()
	r := trial{newSite(t), malformed}
	module := "sasl.jaas.config=a.PlainLoginModule required username=loader"
	for _, wrong := range []string{
		module + ` password="` + plain, module + " password " + plain + ";", module + " " + plain + ";", module + " pasword=" + head + ";",
		module + "\n password=\"" + plain + `";`, "sasl.password " + plain + "\nsasl.password=" + plain + "2\nsasl.pasword=" + plain,
		"ssl.key.password=" + head + "\n" + tail, "basic.auth.user.info=" + head, "schema.registry.url=http://loader:" + plain + "@",
	} {
		r.Write(control, r.fromRedo(parts), "output~kafka~synch~"+r.closedPort()+"~record~Avro", r.inProperties("security.protocol=SASL_PLAINTEXT", wrong))
		r.run("check FILE").Want(t, 2)
	}
}

func TestEverySecretDirectiveAndCommandIsTried(t *testing.T) {
	t.Parallel()
	var used []string
	for _, setup := range setups() {
		if setup.only == nil || slices.Contains(setup.only, malformed) {
			used = append(used, setup.lines(trial{newSite(t), malformed})...)
		}
	}
	directives := regexp.MustCompile("(?m)^\\| `(.*?~)[A-Z]+(?:~[A-Z]+)*` \\|.* is never shown\\.").FindAllStringSubmatch(grammar.Reference(), -1)
	if want := strings.Count(grammar.Reference(), " is never shown."); len(directives) != want || want == 0 {
		t.Fatalf("found %d of %d directives", len(directives), want)
	}
	for _, directive := range directives {
		begins := func(line string) bool { return strings.HasPrefix(line, directive[1]) }
		if !slices.ContainsFunc(used, begins) || !slices.ContainsFunc(secretLines(), begins) {
			t.Errorf("give %s a setup, and a line in secretLines", directive[1])
		}
	}
	_, listed, _ := strings.Cut(newSite(t).run("--help").Stdout, "Available Commands:\n")
	listed, _, _ = strings.Cut(listed, "\n\n")
	for line := range strings.Lines(listed) {
		name := strings.Fields(line)[0]
		tried := slices.ContainsFunc(commands(), func(command string) bool { return strings.HasPrefix(command, name+" ") })
		if !tried && !slices.Contains([]string{"completion", "help", "init"}, name) { // they read no control file
			t.Errorf("add %s to the commands", name)
		}
	}
}
