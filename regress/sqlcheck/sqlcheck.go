// Package sqlcheck parses SQL with a grammar that we did not write.
package sqlcheck

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/jars"
)

//go:embed Check.java
var source []byte

// Oracle returns each statement's first syntax error under the ANTLR grammar that
// Debezium ships, or "". A parse that had to recover counts as an error.
func Oracle(t testing.TB, statements []string) []string {
	t.Helper()
	java, classPath := jars.Find(t, "oracle-grammar")
	path := filepath.Join(t.TempDir(), "Check.java")
	if err := os.WriteFile(path, source, 0o600); err != nil {
		t.Fatal(err)
	}
	var input, stderr strings.Builder
	for _, statement := range statements {
		input.WriteString(statement + "\n\x00")
	}
	cmd := exec.CommandContext(t.Context(), java, "-Xss16m", "-XX:+UseSerialGC", "-cp", classPath, path)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input.String()), &stderr
	output, err := cmd.Output()
	verdicts := strings.Split(strings.TrimSuffix(string(output), "\n"), "\n")
	if err != nil || len(verdicts) != len(statements) {
		t.Fatalf("%d verdicts on %d statements, %v\n%s", len(verdicts), len(statements), err, &stderr)
	}
	return verdicts
}
