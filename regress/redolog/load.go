package redolog

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/redoload/redoload/regress/model"
)

// Load is a folder that redoload can run.
type Load struct {
	// ControlFile is the path of load.ini.
	ControlFile string
	Logs        []Log
}

// Generate writes a workload into dir as logs/, dictionary.sql and load.ini. The
// output lines end the control file; without any, changes go to changes.jsonl.
// It refuses a folder that has logs, because they would mix with the new ones.
func Generate(dir string, workload *model.Workload, options Options, output ...string) (Load, error) {
	logs := filepath.Join(dir, "logs")
	if entries, _ := os.ReadDir(logs); len(entries) > 0 {
		return Load{}, fmt.Errorf("%s is not empty; remove it, or choose another folder", logs)
	}
	written, err := WriteAll(logs, options, workload.Events())
	if err != nil {
		return Load{}, err
	}
	var dictionary strings.Builder
	for _, table := range workload.Tables {
		dictionary.WriteString(table.CreateSQL())
	}
	if err := os.WriteFile(filepath.Join(dir, "dictionary.sql"), []byte(dictionary.String()), 0o644); err != nil {
		return Load{}, err
	}
	load := Load{ControlFile: filepath.Join(dir, "load.ini"), Logs: written}
	return load, os.WriteFile(load.ControlFile, []byte(ControlFile(workload, options, output...)), 0o644)
}

// ControlFile returns the text of the load.ini that Generate writes, so that
// the same logs can be sent to another target.
func ControlFile(workload *model.Workload, options Options, output ...string) string {
	lines := []string{"input~redo~logs", "Dictionary~dictionary.sql"}
	if options.Zone != nil {
		lines = append(lines, "oracle~timezone~"+options.Zone.String())
	}
	for _, table := range workload.Tables {
		lines = append(lines, fmt.Sprintf("Object~%s~%d", table.FullName(), table.Object))
		if table.IndexOrganized {
			lines[len(lines)-1] += fmt.Sprint(",", table.IndexObject())
		} else if options.Mixed {
			lines[len(lines)-1] += fmt.Sprint(",", table.Object+secondPartition)
		}
	}
	for _, table := range workload.Tables {
		if !table.Unselected {
			lines = append(lines, "Table~"+table.FullName())
		}
	}
	if len(output) == 0 {
		output = []string{"output~file~synch~changes.jsonl"}
	}
	return strings.Join(append(lines, output...), "\n") + "\n"
}
