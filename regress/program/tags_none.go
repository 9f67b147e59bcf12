//go:build !odbc

package program

const tags = ""
