// Command redoload reads a control file, and replicates committed Oracle
// transactions to Kafka, files, an API or an SQL database.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"regexp"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/monitor"
)

// Exit codes.
const (
	exitDone     = 0
	exitStopped  = 1
	exitMistake  = 2
	exitFindings = 3
	exitTryLater = 75
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	a := &app{stdout: os.Stdout, stderr: os.Stderr}
	os.Exit(a.execute(ctx, os.Args[1:]))
}

// app is one invocation.
type app struct {
	stdout, stderr io.Writer
	// file is the control file, once a command has one.
	file string
	// began says that the command line was accepted.
	began bool
	// findings says that the command has something for the operator to look at.
	findings bool
	// loaded, unless it is nil, sees the plan before anything is made of it.
	loaded func(*grammar.Plan) error
	log    runLog
}

// root returns the tree of commands.
func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "redoload",
		Short: "Replicate committed Oracle transactions to Kafka, files, an API or an SQL database",
		Long: "redoload replicates committed Oracle transactions as a control file says.\n\n" +
			"Exit codes: 0 done; 1 stopped, needs an operator; 2 wrong command line or\n" +
			"control file; 3 done, with findings (discarded rows, differences, a gap, too\n" +
			"much lag); 75 try later (another loader runs, or a server is unreachable).",
		Example:       "  redoload init --demo d\n  redoload run d/demo.ini",
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cmd.SetOut(a.stderr)
			return errors.Join(cmd.Usage(), errors.New("a command is needed"))
		},
	}
	for _, cmd := range []*cobra.Command{
		a.initCommand(), a.runCommand(), a.checkCommand(), a.statusCommand(), a.positionCommand(),
		a.dictionaryCommand(), a.scriptCommand(), a.compareCommand(), a.resyncCommand(), a.discardsCommand(), a.dumpCommand(),
	} {
		run := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			a.began = true
			return run(cmd, args)
		}
		root.AddCommand(cmd)
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.Flags().Bool("version", false, "print the version")
	root.AddCommand(a.manPageCommand())
	addBuiltIns(root)
	return root
}

func (a *app) execute(ctx context.Context, args []string) int {
	slog.SetDefault(slog.New(monitor.NewConsole(a.stderr, slog.LevelInfo, false)))
	root := a.root()
	root.SetArgs(args)
	defer a.log.close()
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil && a.findings {
		return exitFindings
	} else if err == nil {
		return exitDone
	}
	if _, located := errors.AsType[grammar.Problems](err); located {
		fmt.Fprintln(a.stderr, a.message(err))
		return exitMistake
	}
	if !a.log.fail(ctx, a.message(err), exitCode(err)) {
		fmt.Fprintln(a.stderr, "redoload:", a.message(err))
	}
	if !a.began {
		fmt.Fprintf(a.stderr, "See \"%s --help\".\n", cmd.CommandPath())
		return exitMistake
	}
	return exitCode(err)
}

func exitCode(err error) int {
	switch change.KindOf(err) {
	case change.Misconfigured:
		return exitMistake
	case change.Passing, change.Fenced:
		return exitTryLater
	default:
		return exitStopped
	}
}

// message puts the control file's path into the commands that an error suggests.
func (a *app) message(err error) string { return a.withFile(err.Error()) }

func (a *app) withFile(text string) string {
	if a.file == "" {
		return text
	}
	file := strings.ReplaceAll(shellWord(a.file), "$", "$$")
	return regexp.MustCompile(`(redoload \w+ )FILE\b`).ReplaceAllString(text, "${1}"+file)
}

// oneFile accepts the arguments of a command that takes a control file.
func oneFile(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes one control file, but got %d", cmd.Name(), len(args))
	}
	return nil
}
