package main

import (
	"bytes"
	_ "embed" // for the template
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/spf13/cobra"

	"github.com/redoload/redoload/controlfiles"
	"github.com/redoload/redoload/loader/change"
)

// starterText has prose after "! ", and directives that are switched off after a bare "!".
//
//go:embed init.ini.tmpl
var starterText string

const (
	starterFile    = "load.ini"
	demoFile       = "demo.ini"
	starterSources = "redo|logminer|xstream|saved-rows|kafka-queue"
	starterTargets = "kafka|file|api|sqlite|postgres|mysql|sqlserver|oracle|odbc|kafka-queue"
)

// starter is a control file to start from. Its exported names are for the template.
type starter struct {
	Source, Target string
	dir            string
	demo           bool
}

func (a *app) initCommand() *cobra.Command {
	var s starter
	cmd := &cobra.Command{
		Use:   "init DIR",
		Short: "Write a commented control file to start from",
		Long: "Write DIR/" + starterFile + " for a source and a target, with the common mapping lines\n" +
			"as comments. It makes the folder if it must, and never overwrites a file.",
		Example: "  redoload init --demo demo\n  redoload init --target kafka orders",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("init takes one folder")
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&s.Source, "source", "", starterSources+" (default logminer, and redo with --demo)")
	cmd.Flags().StringVar(&s.Target, "target", "sqlite", starterTargets)
	cmd.Flags().BoolVar(&s.demo, "demo", false, "add sample input and "+demoFile+", which runs as it is")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		s.dir = args[0]
		if err := s.settle(); err != nil {
			return err
		}
		files, err := s.files()
		if err == nil {
			err = createAll(s.dir, files)
		}
		if err != nil {
			return err
		}
		return s.nextSteps().print(a.stdout)
	}
	return cmd
}

// settle fills in the default source, and checks the flags.
func (s *starter) settle() error {
	if s.Source == "" && s.demo {
		s.Source = "redo"
	} else if s.Source == "" {
		s.Source = "logminer"
	}
	s.Source, s.Target = strings.ToLower(s.Source), strings.ToLower(s.Target)
	for _, flag := range [][3]string{{"source", s.Source, starterSources}, {"target", s.Target, starterTargets}} {
		if known := strings.Split(flag[2], "|"); !slices.Contains(known, flag[1]) {
			return change.Errorf(change.Misconfigured, "unknown --%s %q", flag[0], flag[1]).WithCure("choose one of %s", strings.Join(known, ", "))
		}
	}
	if strings.EqualFold(filepath.Ext(s.dir), ".ini") {
		return change.Errorf(change.Misconfigured, "%s looks like a file, and init takes a folder", s.dir).
			WithCure("name the folder in which to write %s; . is this one", starterFile)
	}
	if s.demo && (s.Live() || s.Source == "kafka-queue") {
		return change.Errorf(change.Misconfigured, "--demo has sample files, and no live database or topic").WithCure("choose --source redo or saved-rows")
	}
	return nil
}

// Name is the folder's, as far as a loader may have it.
func (s *starter) Name() string {
	const longest = 100
	dir, _ := filepath.Abs(s.dir) // without a working folder, the name is the default
	name := strings.Trim(regexp.MustCompile(`[^\w.-]+`).ReplaceAllString(filepath.Base(dir), "_"), "._-")
	if name == "" {
		return "load"
	}
	return name[:min(len(name), longest)]
}

// Live reports whether the source is a database.
func (s *starter) Live() bool { return s.Source == "logminer" || s.Source == "xstream" }

// Address is that of an SQL target.
func (s *starter) Address() string {
	return map[string]string{
		"sqlite":    "sqlite:copy.db",
		"postgres":  "postgres://db2.example.com:5432/shop",
		"mysql":     "mysql://db2.example.com:3306/shop",
		"sqlserver": "sqlserver://db2.example.com:1433?database=shop",
		"oracle":    "oracle://db2.example.com:1521/REPORTS",
		"odbc":      "odbc:DSN=warehouse",
	}[s.Target]
}

// files returns the content of each, by its path within the folder.
func (s *starter) files() (map[string][]byte, error) {
	var text bytes.Buffer
	err := template.Must(template.New(starterFile).Parse(starterText)).Execute(&text, s)
	files := map[string][]byte{starterFile: text.Bytes()}
	if err != nil || !s.demo {
		return files, err
	}
	files[demoFile] = []byte("! The demo. Its lines are in " + starterFile + ", and either name runs the same loader.\nInclude~" + starterFile + "\n")
	return files, fs.WalkDir(controlfiles.Demo, "demo", func(path string, entry fs.DirEntry, err error) error {
		if name := strings.TrimPrefix(path, "demo/"); err == nil && !entry.IsDir() && (name == "rows.csv") == (s.Source == "saved-rows") {
			files[filepath.FromSlash(name)], err = controlfiles.Demo.ReadFile(path)
		}
		return err
	})
}

// createAll makes all of the files, or none.
func createAll(dir string, files map[string][]byte) error {
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		// A folder counts too: sample logs must not get among real ones.
		top, _, _ := strings.Cut(name, string(filepath.Separator))
		if _, err := os.Lstat(filepath.Join(dir, top)); err == nil {
			return change.Errorf(change.Misconfigured, "%s already exists, so nothing was written", filepath.Join(dir, top)).WithCure("name another folder")
		}
	}
	for i, name := range names {
		if err := create(filepath.Join(dir, name), files[name]); err != nil {
			for _, made := range names[:i] {
				_ = os.Remove(filepath.Join(dir, made)) // err is the one to report
			}
			return change.Stopf("write the files in %s: %w", dir, err).WithCure("name a folder that you can write to")
		}
	}
	return nil
}

func create(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

func (s *starter) nextSteps() *sheet {
	out, file := new(sheet), shellWord(filepath.Join(s.dir, starterFile))
	out.line(fmt.Sprintf("Wrote %s. Next:", file))
	switch {
	case s.demo:
	case s.Source == "xstream":
		out.line("  In it, name your database, outbound server and tables. Set ORACLE_PASSWORD in the environment.")
		out.line("  XStream needs a GoldenGate licence, and Oracle Instant Client on this host.")
	case s.Source == "logminer":
		out.line("  In it, name your database and tables. Set ORACLE_PASSWORD in the environment.")
	case s.Source == "kafka-queue":
		out.line("  In it, name your brokers, the topic that the capture writes, and your tables.")
	case s.Source == "redo":
		out.line("  In it, name your logs, your tables and their object ids. Put their CREATE TABLE statements in " + filepath.Join(s.dir, "dictionary.sql") + ".")
	default:
		out.line("  In it, name your saved rows and your tables.")
	}
	local := s.Target == "file" || s.Target == "sqlite"
	if !local && s.Address() == "" {
		out.line("  Put your target's address in the output line.")
	} else if !local {
		out.line("  Put your target's address in the output line, and its user in Validation. Set TARGET_PASSWORD in the environment.")
	}
	if s.Target == "odbc" {
		out.line("  ODBC needs a program that was built with -tags odbc.")
	}
	out.line("  redoload check "+file, "# shows the plan")
	if s.Live() {
		out.line("  redoload script "+file+" source", "# prints what the DBA must set up")
	}
	if !local || !s.demo {
		out.line("  redoload check --connect "+file, "# tests the source and the target")
	}
	out.line("  redoload run --dry-run "+file, "# shows the first rows, and writes nothing")
	out.line("  redoload run "+file, "# loads them")
	return out
}
