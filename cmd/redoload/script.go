package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/redoload/redoload/loader/oracle/preflight"
)

func (a *app) scriptCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "script FILE source",
		Short:   "Print the SQL with which a DBA sets up the source",
		Long:    "Print the user, grants and logging that a live source needs. It uses no network.",
		Example: "  redoload script orders.ini source > setup.sql",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 2 && args[1] == "target" {
				return errors.New("a script for the target is not supported by this version")
			} else if len(args) != 2 || args[1] != "source" {
				return errors.New("script takes a control file and the word source")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error {
			plan, err := a.load(args[0])
			if err == nil {
				err = needsDatabase(plan, "script")
			}
			if err == nil {
				_, err = io.WriteString(a.stdout, preflight.Script(plan))
			}
			return err
		},
	}
}
