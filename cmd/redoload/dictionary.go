package main

import (
	"bytes"
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/oracle/session"
)

func (a *app) dictionaryCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "dictionary FILE",
		Short: "Save the selected tables' definitions, for use without a connection",
		Long: "Read the selected tables' definitions from a live database, and print them.\n" +
			"A Dictionary line takes the result, for redo logs or saved rows.",
		Example: "  redoload dictionary orders.ini --out orders.json",
		Args:    oneFile,
	}
	cmd.Flags().StringVarP(&out, "out", "o", "", "write to this `PATH` in place of standard output")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		plan, err := a.load(args[0])
		if err == nil {
			err = needsDatabase(plan, "dictionary")
		}
		if err == nil {
			err = dictionary.CheckReplaceable(out)
		}
		if err != nil {
			return err
		}
		definitions, facts, err := readDefinitions(cmd.Context(), plan)
		var saved bytes.Buffer
		if err == nil {
			err = catalog.Save(&saved, definitions, facts)
		}
		if err != nil {
			return err
		}
		if out != "" {
			return os.WriteFile(out, saved.Bytes(), 0o666)
		}
		_, err = saved.WriteTo(a.stdout)
		return err
	}
	return cmd
}

func readDefinitions(ctx context.Context, plan *grammar.Plan) ([]*catalog.Definition, session.Facts, error) {
	database, err := session.New(plan.Input.Oracle)
	if err != nil {
		return nil, session.Facts{}, err
	}
	s, err := database.Connect(ctx, session.Tables)
	if err != nil {
		return nil, session.Facts{}, err
	}
	defer s.Close()
	definitions, err := catalog.Read(ctx, s, plan.Selection)
	if err == nil {
		err = catalog.CheckFor(plan, definitions, plan.Selection)
	}
	if err == nil && plan.Input.Kind == grammar.InputRedo {
		err = catalog.ReadStorage(ctx, s, definitions)
	}
	return definitions, s.Facts(), err
}
