// Package power stops the built program at each step of its work on a disk, takes away
// what it had not synced or fills the disk, and wants the next run to end as if nothing had happened.
package power
