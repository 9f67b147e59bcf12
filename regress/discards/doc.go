// Package discards tests rejected rows with the built program, on each kind of target.
package discards
