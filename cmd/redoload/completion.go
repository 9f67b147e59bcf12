package main

import "github.com/spf13/cobra"

// addBuiltIns adds cobra's own commands now, so that they can be given examples.
func addBuiltIns(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  redoload help run"
		case "completion":
			cmd.Long = "Print the script with which a shell completes commands and flags: bash, zsh,\n" +
				"fish or powershell. The packages install those of the first three."
			cmd.Example = "  source <(redoload completion bash)"
			for _, shell := range cmd.Commands() {
				shell.Example = "  redoload completion " + shell.Name() + " > redoload." + shell.Name()
			}
		}
	}
}
