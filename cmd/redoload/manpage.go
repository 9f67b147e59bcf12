package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const manPageEnd = `.SH FILES
.TP
.IR NAME .state
The loader's lock, and for some targets its position. It lies beside the control file, unless a State line moves it.
.TP
.IR NAME .discards
The rows that the target has rejected, under On_Error\(tidiscard.
.TP
.IR /etc/redoload/ NAME .ini
The control file of the systemd unit
.RI redoload@ NAME .service.
.SH SEE ALSO
The manual begins at README.md in /usr/share/doc/redoload, or in /usr/local/share/doc/redoload.
There, docs/control\-file.md has every directive, and docs/runbook.md what to do when a run stops.
`

// manPageCommand is for the packages. It makes one page of all commands, where cobra's own generator makes a page of each.
func (a *app) manPageCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "manpage",
		Short:   "Print the man page",
		Example: "  redoload manpage | man -l -",
		Hidden:  true,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(a.stdout, manPage(cmd.Root()))
			return err
		},
	}
}

func manPage(root *cobra.Command) string {
	var page strings.Builder
	fmt.Fprintf(&page, ".TH REDOLOAD 1 \"\" redoload \"User Commands\"\n.nh\n.ad l\n.SH NAME\nredoload \\- %s\n", roff(root.Short))
	page.WriteString(".SH SYNOPSIS\n.nf\n")
	var commands []*cobra.Command
	for _, cmd := range root.Commands() {
		if cmd.IsAvailableCommand() {
			commands = append(commands, cmd)
			fmt.Fprintf(&page, "\\fBredoload %s\\fR%s\n", cmd.Name(), roff(strings.TrimPrefix(cmd.Use, cmd.Name())))
		}
	}
	page.WriteString(".fi\n.SH DESCRIPTION\n")
	describeCommand(&page, root)
	page.WriteString(".SH COMMANDS\n")
	for _, cmd := range commands {
		fmt.Fprintf(&page, ".SS %s\n", roff(cmd.Use))
		describeCommand(&page, cmd)
	}
	return page.String() + manPageEnd
}

func describeCommand(page *strings.Builder, cmd *cobra.Command) {
	for paragraph := range strings.SplitSeq(strings.TrimSpace(cmd.Long), "\n\n") {
		fmt.Fprintf(page, ".PP\n%s\n", roff(paragraph))
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" {
			return
		}
		names := "--" + flag.Name
		if flag.Shorthand != "" {
			names = "-" + flag.Shorthand + ", " + names
		}
		value, usage := pflag.UnquoteUsage(flag)
		switch flag.DefValue {
		case "", "0", "0s", "false", "[]":
		default:
			usage += " (default " + flag.DefValue + ")"
		}
		fmt.Fprintf(page, ".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", roff(names), roff(value), roff(usage))
	})
	fmt.Fprintf(page, ".PP\n.EX\n%s\n.EE\n", roff(cmd.Example))
}

// roff escapes text, so that no line of it is a request, and its flags and directives can be pasted.
func roff(text string) string {
	text = strings.NewReplacer(`\`, `\e`, "-", `\-`, "~", `\(ti`, "'", `\(aq`, "`", `\(ga`, "\n.", "\n\\&.").Replace(text)
	if strings.HasPrefix(text, ".") {
		return `\&` + text
	}
	return text
}
