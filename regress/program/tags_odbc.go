//go:build odbc

package program

// tags gives the program the build tags of its tests.
const tags = "odbc"
