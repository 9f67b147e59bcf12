// Package maps tests the mapping lines with the built program.
package maps
