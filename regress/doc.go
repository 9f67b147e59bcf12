// Package regress tests the built program from the outside. The folders below it
// hold the cases, the rigs and the benchmark.
package regress
