// Package program builds redoload and runs it as an operator would: a process of
// its own, in a folder with a control file.
package program

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/recorded"
)

// binaryVariable carries the program's path from Main to the tests. Set beforehand, it spares each package a build.
const binaryVariable = "REDOLOAD_TEST_BINARY"

// Main builds the program, runs a package's tests and exits. Call it from TestMain.
func Main(m *testing.M) {
	if os.Getenv(binaryVariable) != "" {
		os.Exit(m.Run())
	}
	dir, err := os.MkdirTemp("", "redoload-build-")
	code, binary := 1, filepath.Join(dir, "redoload")
	if err == nil {
		err = errors.Join(Build(context.Background(), binary), os.Setenv(binaryVariable, binary))
	}
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// Build compiles the program to a path. Without symbols it links in half the time, and a panic still has its trace.
func Build(ctx context.Context, binary string, flags ...string) error {
	flags = append([]string{"build", "-tags=" + tags, "-ldflags=-s -w", "-o", binary}, flags...)
	cmd := exec.CommandContext(ctx, "go", append(flags, "./cmd/redoload")...)
	cmd.Dir = recorded.Root()
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build redoload: %w\n%s", err, output)
	}
	return nil
}

// Folder is a temporary folder in which the program runs.
type Folder struct {
	Dir string
	t   testing.TB
}

// NewFolder returns an empty folder that ends with the test.
func NewFolder(t testing.TB) *Folder {
	t.Helper()
	// "go test" caches a result until a file that the test looked at changes, and does not see what the build read.
	for _, part := range []string{"cmd", "grammar", "loader", "targets"} {
		_ = filepath.WalkDir(filepath.Join(recorded.Root(), part), func(string, fs.DirEntry, error) error { return nil })
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return &Folder{Dir: dir, t: t}
}

// Path returns the absolute path of a file in the folder.
func (f *Folder) Path(name string) string { return filepath.Join(f.Dir, name) }

// Must fails the test on an error.
func (f *Folder) Must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// Write writes a file of lines.
func (f *Folder) Write(name string, lines ...string) {
	f.t.Helper()
	f.Must(os.MkdirAll(filepath.Dir(f.Path(name)), 0o700))
	f.Must(os.WriteFile(f.Path(name), []byte(strings.Join(lines, "\n")+"\n"), 0o600))
}

// Read returns a file's content, or "" if there is no such file.
func (f *Folder) Read(name string) string {
	f.t.Helper()
	data, err := os.ReadFile(f.Path(name))
	if !errors.Is(err, fs.ErrNotExist) {
		f.Must(err)
	}
	return string(data)
}

// Command returns the program's command, not yet started. It is killed when the test ends.
func (f *Folder) Command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(f.t.Context(), os.Getenv(binaryVariable), args...)
	cmd.Dir = f.Dir
	return cmd
}

// Result is how a command ended. In Stderr, paths start at the folder.
type Result struct {
	Stdout, Stderr string
	Exit           int
}

// Run runs the program to its end.
func (f *Folder) Run(args ...string) Result {
	f.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := f.Command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		f.t.Fatal(err)
	}
	return Result{Stdout: stdout.String(), Stderr: strings.ReplaceAll(stderr.String(), f.Dir+"/", ""), Exit: cmd.ProcessState.ExitCode()}
}

// Succeed runs the program, and fails the test unless it exits 0.
func (f *Folder) Succeed(args ...string) Result {
	f.t.Helper()
	result := f.Run(args...)
	if result.Exit != 0 {
		f.t.Fatalf("redoload %s: exit %d\n%s", strings.Join(args, " "), result.Exit, result.Stderr)
	}
	return result
}

// Want fails the test unless the command exited so, and its standard error has each of the facts.
func (r Result) Want(t testing.TB, exit int, facts ...string) {
	t.Helper()
	if r.Exit != exit {
		t.Fatalf("exit %d, want %d\n%s", r.Exit, exit, r.Stderr)
	}
	for _, fact := range facts {
		if !strings.Contains(r.Stderr, fact) {
			t.Fatalf("standard error does not have %q:\n%s", fact, r.Stderr)
		}
	}
}
