// Package redolog writes the model's events as Oracle archived logs. It follows
// the format as other readers and recorded logs show it, and shares no code with
// the product's reader. Padding and bytes without a known meaning hold noise.
// The same events and options always give the same bytes.
package redolog

import (
	"cmp"
	"fmt"
	"time"
)

// Version is the compatibility version, which selects the layout.
type Version uint32

// The versions that can be written.
const (
	V11 Version = 0x0B200400
	V12 Version = 0x0C100200
	V19 Version = 0x13000000
	V23 Version = 0x17060000
)

// ParseVersion reads 11.2, 12.1, 19 or 23.
func ParseVersion(text string) (Version, error) {
	if version, ok := map[string]Version{"11.2": V11, "12.1": V12, "19": V19, "23": V23}[text]; ok {
		return version, nil
	}
	return 0, fmt.Errorf("the version is 11.2, 12.1, 19 or 23, not %q", text)
}

// Logging is the level of supplemental logging.
type Logging uint8

// The levels of supplemental logging.
const (
	// LogAll adds every unchanged column to an update.
	LogAll Logging = iota
	// LogKey adds the key, or every column of a table that has none.
	LogKey
	// LogMinimal adds the supplemental header and no columns.
	LogMinimal
	// LogNone leaves out the supplemental header too.
	LogNone
	// LogInMemory is LogNone with in-memory undo: a transaction is one record,
	// with its undo after its commit.
	LogInMemory
)

// Options describe a stream of logs. A zero field takes the default in brackets.
type Options struct {
	Version   Version // [V19]
	BigEndian bool
	BlockSize int // 512, 1024 or 4096 [512]

	DBID uint32 // [1234567890]
	Name string // the database's name [ORCL]
	// Container is the id of the container that events belong to; 0 means that there are none.
	Container uint16
	// SharedUndo puts the changes to undo blocks into the root container.
	SharedUndo bool
	Thread     uint16 // [1]
	Sequence   uint32 // of the first log [1]
	// FirstSCN is where the first log starts [the SCN of its first event].
	FirstSCN uint64

	ResetlogsID          uint32 // [1100000000]
	ResetlogsSCN         uint64 // [1]
	PreviousResetlogsID  uint32
	PreviousResetlogsSCN uint64

	// Zone is the zone of the host's clock [UTC].
	Zone *time.Location
	// User is who the sessions log in as [APP], and ClientID their client identifier.
	User, ClientID string
	Logging        Logging
	LOBs           LOBStorage
	// NarrowCLOBs stores CLOBs as a WE8MSWIN1252 database does, with a byte for each character. Otherwise they are UTF-16.
	NarrowCLOBs bool

	// LogSize is the size in bytes at which a log is switched [64 MiB].
	LogSize int64
	// GroupSize is the size in bytes up to which the size of a group varies [64 KiB].
	GroupSize int
	// Strands is the most strands in a group [1]. With more, records need sorting.
	Strands int
	// Extras is the share of changes that come with something to be skipped: an
	// index change, a cleanout, a record without vectors or a move to another undo block.
	Extras float64
	// Variants mixes in the rarer spellings: long supplemental headers, short
	// transaction entries, unsorted columns in updates, and trailing NULLs listed on one side only.
	Variants bool
	// Mixed logs each change of the Ordinary form in one that is drawn at random: in an array, chained,
	// migrated, compressed, in a cluster, with its undo in parts, after a failed attempt. Tables have two partitions.
	Mixed bool
	// Dictionary adds what DDL does to SYS.OBJ$, and splits some statements into parts. With Mixed,
	// some tables get interval partitions as their rows come.
	Dictionary bool
	// NoRollbacks lets the writer forget each change, so that a transaction may be larger than memory.
	NoRollbacks bool
	// Seed decides the noise and every choice above.
	Seed uint64
}

// Benchmark returns the options by which speed is measured.
func Benchmark() Options { return Options{Extras: 0.02} }

// Awkward returns options that make the most work for a reader.
func Awkward(seed uint64) Options {
	return Options{Version: V23, Container: 3, LogSize: 256 << 10, GroupSize: 16 << 10,
		Strands: 3, Extras: 0.3, Variants: true, Seed: seed}
}

func (o Options) complete() (Options, error) {
	o.Version = cmp.Or(o.Version, V19)
	o.BlockSize = cmp.Or(o.BlockSize, 512)
	o.DBID = cmp.Or(o.DBID, 1234567890)
	o.Name = cmp.Or(o.Name, "ORCL")
	o.Thread = cmp.Or(o.Thread, 1)
	o.Sequence = cmp.Or(o.Sequence, 1)
	o.ResetlogsID = cmp.Or(o.ResetlogsID, 1100000000)
	o.ResetlogsSCN = cmp.Or(o.ResetlogsSCN, 1)
	o.Zone = cmp.Or(o.Zone, time.UTC)
	o.User = cmp.Or(o.User, "APP")
	o.LogSize = cmp.Or(o.LogSize, 64<<20)
	o.GroupSize = cmp.Or(o.GroupSize, 64<<10)
	o.Strands = cmp.Or(o.Strands, 1)
	switch {
	case o.BlockSize != 512 && o.BlockSize != 1024 && o.BlockSize != 4096:
		return o, fmt.Errorf("the block size is 512, 1024 or 4096, not %d", o.BlockSize)
	case len(o.Name) > 8:
		return o, fmt.Errorf("the database name %q is longer than 8 bytes", o.Name)
	case o.LogSize < 0 || o.GroupSize < 0 || o.Strands < 0:
		return o, fmt.Errorf("the log size, the group size and the strands must not be negative")
	}
	return o, nil
}
