// Package jars finds the Java programs that tests use as outside servers and
// readers. install.sh fetches them; a test never does.
package jars

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/redoload/redoload/regress/require"
)

//go:embed *.xml
var poms embed.FS

// Find is Locate for a test. Without Java or the jars it ends the test, as require.Missing does.
func Find(t testing.TB, name string) (java, classPath string) {
	t.Helper()
	if _, err := poms.ReadFile(name + ".xml"); err != nil {
		t.Fatal(err)
	}
	java, classPath, err := Locate(name)
	if err != nil {
		require.Missing(t, err.Error())
	}
	return java, classPath
}

// Locate returns the java program, and the class path for one of this folder's POMs. An error says what to install.
func Locate(name string) (java, classPath string, err error) {
	if java, err = exec.LookPath("java"); err != nil {
		return "", "", errors.New("java is not on the PATH: install a JDK of version 17 or later")
	}
	root := os.Getenv("REDOLOAD_JARS")
	if root == "" {
		cache, _ := os.UserCacheDir() // without one, the jars are not found below
		root = filepath.Join(cache, "redoload", "jars")
	}
	pom, err := poms.ReadFile(name + ".xml")
	if err == nil {
		root, err = filepath.Abs(root)
	}
	if err != nil {
		return "", "", err
	}
	if installed, err := os.ReadFile(filepath.Join(root, name, "pom.xml.done")); err != nil || !bytes.Equal(installed, pom) {
		return "", "", fmt.Errorf("the %s jars are not in %s: run regress/jars/install.sh, which needs Maven and a JDK", name, root)
	}
	return java, filepath.Join(root, name, "*"), nil
}
