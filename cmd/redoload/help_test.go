package main

import (
	"io"
	"regexp"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func newRoot() *cobra.Command { return (&app{stdout: io.Discard, stderr: io.Discard}).root() }

func withChildren(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		all = append(all, withChildren(child)...)
	}
	return all
}

func TestEveryCommandsHelpHasAnExampleThatItAccepts(t *testing.T) {
	for _, cmd := range withChildren(newRoot()) {
		help := call(t, exitDone, append(strings.Fields(cmd.CommandPath())[1:], "--help")...)
		if !strings.Contains(cmd.Example, cmd.CommandPath()+" ") || !strings.Contains(help, cmd.Example) {
			t.Errorf("%s has no example:\n%s", cmd.CommandPath(), help)
		}
		for _, example := range regexp.MustCompile(`\bredoload ([^\n#|>)&;]+)`).FindAllStringSubmatch(cmd.Example, -1) {
			if err := accepts(strings.Fields(example[1])); err != nil {
				t.Errorf("%s: %v", example[0], err)
			}
		}
	}
}

func accepts(words []string) error {
	cmd, args, err := newRoot().Find(words)
	if err == nil {
		err = cmd.ParseFlags(args)
	}
	if err == nil {
		err = cmd.ValidateArgs(cmd.Flags().Args())
	}
	if err == nil {
		err = cmd.ValidateFlagGroups()
	}
	return err
}

func TestManPageHasEveryCommandAndFlag(t *testing.T) {
	page := strings.ReplaceAll(call(t, exitDone, "manpage"), `\-`, "-")
	for _, cmd := range newRoot().Commands() {
		if !cmd.IsAvailableCommand() {
			continue
		}
		_, section, found := strings.Cut(page, "\n.SS "+cmd.Use+"\n")
		if section, _, _ = strings.Cut(section, "\n.S"); !found || cmd.Long == "" || !strings.Contains(section, ".EX\n  ") {
			t.Errorf("%s has the section %q", cmd.Name(), section)
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden && !strings.Contains(section, "--"+flag.Name+`\fR`) {
				t.Errorf("%s lacks --%s", cmd.Name(), flag.Name)
			}
		})
	}
	if got, want := roff(".a\n.b\n'c' --d~\\"), `\&.a`+"\n"+`\&.b`+"\n"+`\(aqc\(aq \-\-d\(ti\e`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestVersion(t *testing.T) {
	checkout := &debug.BuildInfo{Main: debug.Module{Version: "v0.0.0-20260307014440-c882bea00000+dirty"}}
	odbc := &debug.BuildInfo{Main: debug.Module{Version: "(devel)"}, Settings: []debug.BuildSetting{{Key: "-tags", Value: "odbc"}}}
	for _, c := range [][2]string{
		{describeBuild("1.2.0", checkout), "1.2.0"},
		{describeBuild("", checkout), "0.0.0-20260307014440-c882bea00000+dirty"},
		{describeBuild("", odbc), "unknown (odbc)"},
		{describeBuild("", nil), "unknown"},
		{call(t, exitDone, "--version"), "redoload version " + buildVersion() + "\n"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
