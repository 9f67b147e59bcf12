package xstreamrig

import (
	"cmp"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

const libraryName = "libclntsh.so"

//go:embed library
var sources embed.FS

// compiled returns the library's bytes.
var compiled = sync.OnceValues(compile) //nolint:gochecknoglobals // one build serves all tests of a process

func compile() ([]byte, error) {
	dir, err := os.MkdirTemp("", "xstreamrig")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, sources); err != nil {
		return nil, err
	}
	files, _ := filepath.Glob(filepath.Join(dir, "library", "*.c")) // the pattern is well formed
	library := filepath.Join(dir, libraryName)
	if err := cc(append([]string{"-shared", "-fPIC", "-fvisibility=hidden", "-o", library}, files...)...); err != nil {
		return nil, err
	}
	return os.ReadFile(library)
}

func cc(arguments ...string) error {
	command := append(strings.Fields(cmp.Or(os.Getenv("CC"), "cc")), "-std=gnu11", "-Wall", "-Wextra", "-Werror", "-pthread")
	command = append(append(command, arguments...), "-ldl")
	if output, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("compile the stand-in: %w\n%s", err, output)
	}
	return nil
}
