package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
)

// call runs a command within the test's process, and returns all that it printed.
func call(t *testing.T, exit int, args ...string) string {
	t.Helper()
	var out strings.Builder
	if code := (&app{stdout: &out, stderr: &out}).execute(t.Context(), args); code != exit {
		t.Fatalf("redoload %s: exit %d, want %d\n%s", strings.Join(args, " "), code, exit, &out)
	}
	return out.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func setSecrets(t *testing.T) (secret string) {
	secret = "never-to-be-shown-1234"
	for _, name := range []string{"ORACLE_PASSWORD", "TARGET_PASSWORD", "TARGET_TOKEN", "MASK_KEY"} {
		t.Setenv(name, secret)
	}
	return secret
}

// switchOn removes the ! before each directive.
func switchOn(t *testing.T, file string) {
	t.Helper()
	text, err := os.ReadFile(file)
	must(t, err)
	must(t, os.WriteFile(file, regexp.MustCompile(`(?m)^!(\w)`).ReplaceAll(text, []byte("$1")), 0o600))
}

// No command here uses the network: the addresses are only placeholders.
func TestInitWritesSoundFiles(t *testing.T) {
	secret := setSecrets(t)
	for source := range strings.SplitSeq(starterSources, "|") {
		for target := range strings.SplitSeq(starterTargets, "|") {
			dir := filepath.Join(t.TempDir(), "my orders")
			file, args := filepath.Join(dir, starterFile), []string{"init", dir, "--source", source, "--target", target}
			if source != "logminer" && source != "xstream" && source != "kafka-queue" {
				args = append(args, "--demo")
			}
			call(t, exitDone, args...)
			for _, lines := range []int{0, 4} {
				plan, err := grammar.Load(file)
				must(t, err)
				if plan.Name != "my_orders" || plan.Input.Kind != map[string]grammar.InputKind{
					"redo": grammar.InputRedo, "logminer": grammar.InputLogMiner, "saved-rows": grammar.InputSavedRows, "kafka-queue": grammar.InputKafka,
					"xstream": grammar.InputXStream,
				}[source] || plan.Output.SQL.Dialect != target && plan.Output.Kind.String() != "output~"+strings.TrimSuffix(target, "-queue") ||
					(plan.Output.Messages.Format == grammar.Native) != (target == "kafka-queue") || len(plan.Mapping.Lines) != lines {
					t.Fatalf("%s to %s gives %+v", source, target, plan)
				}
				if target != "odbc" { // which needs a build of its own
					if shown := call(t, exitDone, "check", file) + call(t, exitDone, "check", "--json", file); strings.Contains(shown, secret) {
						t.Fatal(shown)
					}
				}
				switchOn(t, file)
			}
		}
	}
}

func TestInitDemoRunsWithEveryLineOn(t *testing.T) {
	setSecrets(t)
	for source, rows := range map[string]string{"redo": "13 rows", "saved-rows": "4 rows"} {
		for _, target := range []string{"sqlite", "file"} {
			dir := t.TempDir()
			call(t, exitDone, "init", dir, "--demo", "--source", source, "--target", target)
			switchOn(t, filepath.Join(dir, starterFile))
			if report := call(t, exitDone, "run", filepath.Join(dir, starterFile)); !strings.Contains(report, "\n"+rows+" in") {
				t.Error(report)
			}
		}
	}
}

func TestInitNeverOverwrites(t *testing.T) {
	for _, mine := range []string{starterFile, demoFile, "dictionary.sql", "logs/real.dbf"} {
		dir := t.TempDir()
		must(t, create(filepath.Join(dir, mine), []byte("mine")))
		if said := call(t, exitMistake, "init", "--demo", dir); !strings.Contains(said, "already exists") {
			t.Error(said)
		}
		must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if text, _ := os.ReadFile(path); err == nil && !entry.IsDir() && string(text) != "mine" {
				t.Errorf("%s was written beside %s", path, mine)
			}
			return err
		}))
	}
}

func TestInitMakesNoFolderOfAFileName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "orders.ini")
	said := call(t, exitMistake, "init", path)
	if _, err := os.Stat(path); err == nil || !strings.Contains(said, "takes a folder") {
		t.Error(said)
	}
}

func TestTheDemosTwoNamesShareAPosition(t *testing.T) {
	dir := t.TempDir()
	call(t, exitDone, "init", "--demo", dir, "--target", "file")
	first, second := call(t, exitDone, "run", filepath.Join(dir, demoFile)), call(t, exitDone, "run", filepath.Join(dir, starterFile))
	if !strings.Contains(first, "\n9 rows in") || !strings.Contains(second, "\n0 rows in") {
		t.Error(first, second)
	}
}
