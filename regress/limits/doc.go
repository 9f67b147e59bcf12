// Package limits runs the program at each limit of docs/limits.md and past it, under caps on memory and CPU time.
package limits
