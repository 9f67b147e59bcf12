package main

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/redoload/redoload/regress/mined"
	"github.com/redoload/redoload/regress/model"
)

//go:embed Parse.java
var parseJava []byte

// debezium is a running Parse.java.
type debezium struct {
	dir, statements, values string

	cmd      *exec.Cmd
	requests io.WriteCloser
	answers  *bufio.Reader
	stderr   strings.Builder
}

func startDebezium(ctx context.Context, java, classPath string) (*debezium, error) {
	dir, err := os.MkdirTemp("", "redoload-bench-")
	if err != nil {
		return nil, err
	}
	d := &debezium{dir: dir, statements: filepath.Join(dir, "statements"), values: filepath.Join(dir, "values")}
	source := filepath.Join(dir, "Parse.java")
	// The serial collector costs a single thread the least.
	d.cmd = exec.CommandContext(ctx, java, "-XX:+UseSerialGC", "-cp", classPath, source, d.statements, d.values)
	d.cmd.Stderr = &d.stderr
	answers, err := d.cmd.StdoutPipe()
	if d.answers = bufio.NewReader(answers); err == nil {
		d.requests, err = d.cmd.StdinPipe()
	}
	if err == nil {
		err = os.WriteFile(source, parseJava, 0o600)
	}
	if err == nil {
		err = d.cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return d, nil
}

// load hands over a sample, and compares what Debezium makes of it with the model.
func (d *debezium) load(s *sample) error {
	var lines, want strings.Builder
	for _, column := range s.columns {
		lines.WriteString(column.Name + " ")
	}
	for _, statement := range s.statements {
		fmt.Fprintf(&lines, "\n%s", statement.text)
		for i, value := range slices.Concat(statement.Before, statement.After) {
			fmt.Fprintln(&want, asDebeziumShows(s.table.Columns[i%len(s.columns)].Type, value))
		}
	}
	if err := os.WriteFile(d.statements, []byte(lines.String()), 0o600); err != nil {
		return err
	}
	if _, err := d.parse(0); err != nil {
		return err
	}
	got, err := os.ReadFile(d.values)
	if err == nil && string(got) != want.String() {
		err = errors.New("the values that Debezium finds differ from the model's")
	}
	return err
}

// asDebeziumShows gives a string without its quotes, and a call as it stands.
func asDebeziumShows(t model.Type, value model.Value) string {
	return strings.Trim(mined.Literal(t, value), "'")
}

func (d *debezium) parse(passes int) (elapsed time.Duration, err error) {
	if _, err = fmt.Fprintln(d.requests, passes); err == nil {
		_, err = fmt.Fscanln(d.answers, &elapsed)
	}
	return elapsed, err
}

func (d *debezium) close() error {
	_ = d.requests.Close() // Wait tells how it ended
	err := d.cmd.Wait()
	if err != nil {
		err = fmt.Errorf("java: %w\n%s", err, &d.stderr)
	}
	return errors.Join(err, os.RemoveAll(d.dir))
}
