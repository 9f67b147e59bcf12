package secrets

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/oracletarget"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/script"
	"github.com/redoload/redoload/regress/tdsrig"
)

func TestMain(m *testing.M) { program.Main(m) }

// Every secret has one of these two words, which no escaping changes. The marker has between them what escaping does change.
const (
	head, tail = "Qzheadq7", "Wvtailw9"
	marker     = head + `/+"&%=é<@:;\?#` + tail
	// plain serves where a value cannot hold all that, as in a header.
	plain = head + "/+=" + tail
)

// secretIn returns a form of a secret that data has, or "". Two stand-ins have passwords of their own.
func secretIn(data []byte) string {
	lower := bytes.ToLower(data)
	for _, secret := range []string{head, tail, tdsrig.Password, oracletarget.Password} {
		for _, form := range []string{secret, url.QueryEscape(secret), url.PathEscape(secret), hex.EncodeToString([]byte(secret))} {
			if bytes.Contains(lower, []byte(strings.ToLower(form))) {
				return form
			}
		}
		// In base64 it may begin at any of three places. The ends mix with its neighbours.
		for shift := range 3 {
			text := base64.RawStdEncoding.EncodeToString([]byte("  "[:shift] + secret))
			if text = text[(shift*8+5)/6 : (shift+len(secret))*8/6]; bytes.Contains(data, []byte(text)) {
				return text
			}
		}
	}
	return ""
}

// spellings returns a secret as servers may repeat it.
func spellings(secret string) []string {
	quoted, _ := json.Marshal(secret) // a string cannot fail
	return []string{secret, url.QueryEscape(secret), html.EscapeString(secret), string(quoted), fmt.Sprintf("%+q", secret)}
}

func TestTheSearchFindsEachForm(t *testing.T) {
	forms := append(spellings(marker), strings.ToUpper(marker), hex.EncodeToString([]byte(marker)), url.QueryEscape(tdsrig.Password))
	for _, user := range []string{"a:", "ab:", "abc:"} {
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(user+marker)))
	}
	for _, form := range forms {
		if secretIn([]byte(form)) == "" {
			t.Errorf("%q is missed", form)
		}
	}
}

const (
	parts = `CREATE TABLE shop.part (id NUMBER(9) PRIMARY KEY, name VARCHAR2(80));
		INSERT INTO shop.part VALUES (1, 'nut'); COMMIT; INSERT INTO shop.part VALUES (2, 'bolt'); COMMIT;`
	toFile, toSQLite = "output~file~synch~changes.jsonl", "output~sql~synch~sqlite:copy.db"
	// given starts the names of the files that the control file reads. Only it and they may hold a secret.
	given, control = "given", "load.ini"
)

// site is a loader's folder.
type site struct {
	*program.Folder
	t *testing.T
	// env is added to the program's environment.
	env []string
}

func newSite(t *testing.T) *site {
	s := &site{Folder: program.NewFolder(t), t: t}
	s.Must(os.Mkdir(s.Path("tmp"), 0o700))
	s.env = []string{"TMPDIR=" + s.Path("tmp")}
	return s
}

// fromRedo renders a script of one table, and returns the lines that read it.
func (s *site) fromRedo(sql string) string {
	dictionary, err := script.Render(sql, s.Path("given-logs"))
	s.Must(err)
	s.Write("given.sql", dictionary)
	return "input~redo~given-logs\nDictionary~given.sql\nObject~SHOP.PART~70001\nTable~SHOP.PART"
}

// command has the umask 0, so that only the program keeps a file private.
func (s *site) command(args ...string) *exec.Cmd {
	cmd := s.Command(args...)
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `umask 0; exec "$@"`, "sh"}, cmd.Args...)
	cmd.Env = append(os.Environ(), s.env...)
	return cmd
}

// run searches what a command prints. FILE stands for the control file.
func (s *site) run(line string) program.Result {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := s.command(strings.Fields(strings.Replace(line, "FILE", control, 1))...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	s.search("the output of "+line, slices.Concat(stdout.Bytes(), stderr.Bytes()))
	if strings.Contains(stderr.String(), "unknown flag") || strings.Contains(stderr.String(), "goroutine ") {
		s.t.Errorf("%s:\n%s", line, &stderr)
	}
	return program.Result{Stdout: stdout.String(), Stderr: stderr.String(), Exit: cmd.ProcessState.ExitCode()}
}

func (s *site) search(place string, data []byte) {
	s.t.Helper()
	if form := secretIn(data); form != "" {
		line := regexp.MustCompile(`(?i).{0,300}` + regexp.QuoteMeta(form) + `.{0,100}`).Find(data)
		s.t.Errorf("%s has %q:\n%q", place, form, line)
	}
}

// written returns the paths of all files and folders that are not the operator's.
func (s *site) written() (paths []string) {
	s.Must(fs.WalkDir(os.DirFS(s.Dir), ".", func(path string, _ fs.DirEntry, err error) error {
		if path != "." && path != control && !strings.HasPrefix(path, given) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func (s *site) searchFiles() {
	s.t.Helper()
	for _, path := range s.written() {
		data, _ := os.ReadFile(filepath.Join(s.Dir, path)) // a folder has only its name
		s.search(path, append(data, path...))
	}
}

// background starts a command whose standard output nobody reads, and returns when a condition holds.
// stop ends it, and searches its standard error.
func (s *site) background(done func(pid int) bool, args ...string) (stop func()) {
	s.t.Helper()
	var output bytes.Buffer
	cmd, ended := s.command(args...), make(chan struct{})
	unread, stdout, err := os.Pipe()
	s.Must(err)
	cmd.Stdout, cmd.Stderr = stdout, &output
	s.Must(cmd.Start())
	s.Must(stdout.Close())
	go func() {
		_ = cmd.Wait() // what it has printed tells
		close(ended)
	}()
	for !done(cmd.Process.Pid) {
		select {
		case <-ended:
			s.t.Fatalf("%s has ended:\n%s", args, &output)
		case <-time.After(10 * time.Millisecond):
		}
	}
	return func() {
		s.Must(cmd.Process.Signal(os.Interrupt))
		s.Must(unread.Close())
		<-ended
		s.search(fmt.Sprint("the output of ", args), output.Bytes())
	}
}

// closedPort opens a port on loopback and closes it. A connection that stays keeps the system from giving it to another server.
func (s *site) closedPort() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.Must(err)
	near, err := net.Dial("tcp", listener.Addr().String())
	s.Must(err)
	far, err := listener.Accept()
	s.Must(err)
	s.t.Cleanup(func() { _, _ = near.Close(), far.Close() })
	s.Must(listener.Close())
	return listener.Addr().String()
}

// newServer has not been started, and keeps quiet about failed handshakes.
func newServer(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(server.Close)
	return server
}
