// Package jars finds the Java programs that tests use as outside servers and
// readers. install.sh fetches them; a test never does.
package jars

import (
	"bytes"
	"embed"
	"os"
	"path/filepath"
	"testing"

	"github.com/redoload/redoload/regress/require"
)

//go:embed *.xml
var poms embed.FS

// Find returns the java program, and the class path for one of this folder's POMs.
// Without them it ends the test, as require.Missing does.
func Find(t testing.TB, name string) (java, classPath string) {
	t.Helper()
	java = require.Program(t, "java", "install a JDK of version 17 or later")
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
		t.Fatal(err)
	}
	if installed, err := os.ReadFile(filepath.Join(root, name, "pom.xml.done")); err != nil || !bytes.Equal(installed, pom) {
		require.Missing(t, "the "+name+" jars are not in "+root+": run regress/jars/install.sh, which needs Maven and a JDK")
	}
	return java, filepath.Join(root, name, "*")
}
