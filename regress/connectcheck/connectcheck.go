// Package connectcheck reads messages with Kafka Connect's JsonConverter, and has
// Debezium's own classes write them for comparison.
package connectcheck

import (
	"bytes"
	"embed"
	"encoding/json"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/jars"
)

//go:embed *.java
var sources embed.FS

// Struct holds nil, a nested map or a string for each field. A string is made by Java from
// the Connect value: a time from its count since 1970, a decimal from its bytes, and so on.
type Struct = map[string]any

// Data is what JsonConverter made of a key, a value or a header.
type Data struct {
	// Name is that of the schema, or "" in the bare form.
	Name   string
	Fields Struct
	Error  string
}

// Read converts each message, with or without its schema as it comes, in one JVM.
func Read(t testing.TB, messages [][]byte) []Data {
	t.Helper()
	return run[Data](t, "readers", "Read.java", messages)
}

// Insert is a row of a table in DB.SHOP, for a connector with those settings.
type Insert struct {
	Settings map[string]string
	Create   string
	// Values are strings as in LogMiner's SQL_REDO, or nil for NULL and for a LOB that is left out.
	Values []any
}

// Message is a key and a value with their schemas. The value's source and times are blank.
type Message struct{ Key, Value []byte }

// Write returns Debezium's message for each insert.
func Write(t testing.TB, inserts []Insert) []Message {
	t.Helper()
	lines := make([][]byte, len(inserts))
	for i, insert := range inserts {
		lines[i], _ = json.Marshal(insert) // strings cannot fail
	}
	return run[Message](t, "debezium", "Write.java", lines)
}

func run[Answer any](t testing.TB, pom, name string, lines [][]byte) []Answer {
	t.Helper()
	java, classPath := jars.Find(t, pom)
	source, _ := sources.ReadFile(name) // it is embedded
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, source, 0o600); err != nil {
		t.Fatal(err)
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), java, "-XX:TieredStopAtLevel=1", "-cp", classPath, path)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(bytes.Join(lines, []byte("\n"))), &stderr
	output, err := cmd.Output()
	var answers []Answer
	for decoder := json.NewDecoder(bytes.NewReader(output)); err == nil && decoder.More(); {
		answers = append(answers, *new(Answer))
		err = decoder.Decode(&answers[len(answers)-1])
	}
	if err != nil || len(answers) != len(lines) {
		t.Fatalf("%s gave %d answers to %d lines, %v\n%s", name, len(answers), len(lines), err, &stderr)
	}
	return answers
}

var intervalPart = regexp.MustCompile(`(-?[\d.]+)([YMDHS])|T`)

// Normal gives one text for all spellings of a value of that Oracle type, be it
// from a Struct or from a JSON message.
func Normal(declared, text string) string {
	is := func(prefix string) bool { return strings.HasPrefix(declared, prefix) }
	number, isNumber := new(big.Rat), false
	if is("NUMBER") || is("INTE") || is("FLOAT") {
		_, isNumber = number.SetString(text)
	}
	switch {
	case is("BINARY_"):
		size := map[bool]int{true: 32, false: 64}[is("BINARY_FLOAT")]
		if f, err := strconv.ParseFloat(text, size); err == nil {
			return strconv.FormatFloat(f+0, 'g', -1, size) // Connect has no negative zero
		}
	case isNumber:
		return number.RatString()
	case is("INTERVAL"):
		return intervalMicros(text).RatString()
	}
	return text
}

func intervalMicros(text string) *big.Rat {
	sum, seconds := new(big.Rat), map[string]int64{"Y": 36525 * 864, "M": 36525 * 864 / 12, "D": 86400, "H": 3600, "S": 1}
	for _, match := range intervalPart.FindAllStringSubmatch(text, -1) {
		if part, ok := new(big.Rat).SetString(match[1]); ok {
			sum.Add(sum, part.Mul(part, big.NewRat(seconds[match[2]]*1e6, 1)))
		} else {
			seconds["M"] = 60
		}
	}
	if strings.HasPrefix(text, "-") {
		sum.Neg(sum)
	}
	return sum
}
