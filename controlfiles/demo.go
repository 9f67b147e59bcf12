// Package controlfiles holds the example control files, and gives the program the sample input of "redoload init --demo".
package controlfiles

import "embed"

// Demo has two generated archived logs with their dictionary, and some saved LogMiner rows, all below demo/.
//
//go:embed demo/logs demo/dictionary.sql demo/rows.csv
var Demo embed.FS
