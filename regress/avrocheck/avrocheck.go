// Package avrocheck reads Avro with Apache Avro's Java library.
package avrocheck

import (
	_ "embed"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/redoload/redoload/regress/jars"
)

//go:embed Check.java
var source []byte

// Record is a record as Java read it. Its fields are nil, records, lists or strings: a value is
// spelled as in a JSON message, after Java's conversion of its logical type, but a float as Java prints it.
type Record = map[string]any

// Java is a running reader. It takes seconds to start, so let subtests share one.
type Java struct {
	mutex   sync.Mutex
	ask     *json.Encoder
	answers *json.Decoder
}

// Start starts a reader, which ends with the test.
func Start(t testing.TB) *Java {
	t.Helper()
	java, classPath := jars.Find(t, "readers")
	path := filepath.Join(t.TempDir(), "Check.java")
	must(t, os.WriteFile(path, source, 0o600))
	cmd := exec.Command(java, "-XX:TieredStopAtLevel=1", "-cp", classPath, path)
	cmd.Stderr = t.Output()
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		must(t, in.Close())
		must(t, cmd.Wait())
	})
	return &Java{ask: json.NewEncoder(in), answers: json.NewDecoder(out)}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func call[T any](t testing.TB, j *Java, request map[string]any) T {
	t.Helper()
	j.mutex.Lock()
	defer j.mutex.Unlock()
	var answer struct {
		Result T
		Error  string
	}
	must(t, j.ask.Encode(request))
	if must(t, j.answers.Decode(&answer)); answer.Error != "" {
		t.Fatalf("Apache Avro says: %s", answer.Error)
	}
	return answer.Result
}

// Datum reads bytes that were written with one schema as a record of another, or of the same.
func (j *Java) Datum(t testing.TB, reader, writer string, datum []byte) Record {
	t.Helper()
	return call[Record](t, j, map[string]any{"Reader": reader, "Writer": writer, "Datum": datum})
}

// File reads a container file.
func (j *Java) File(t testing.TB, content []byte) []Record {
	t.Helper()
	return call[[]Record](t, j, map[string]any{"File": content})
}

// CanRead is the verdict of SchemaCompatibility.
func (j *Java) CanRead(t testing.TB, reader, writer string) bool {
	t.Helper()
	return call[bool](t, j, map[string]any{"Reader": reader, "Writer": writer})
}
