// Package lanes tests Parallel from the outside, on real servers.
package lanes
