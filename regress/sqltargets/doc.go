// Package sqltargets holds the one suite that every SQL database must pass. A
// database is a fixture in a test file of its own; the assertions are all shared.
package sqltargets
