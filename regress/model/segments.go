package model

import "hash/crc32"

// LOBObject returns the object id and the data object id of the segment of a LOB column. Its index has the next.
func (t *Table) LOBObject(column int) uint32 {
	return 10_000_000 + t.Object%100_000*2000 + 2*uint32(column)
}

// OwnerID returns the number by which Oracle's own tables know the owner.
func (t *Table) OwnerID() uint32 { return 100 + crc32.ChecksumIEEE([]byte(t.Owner))%100_000 }

// IndexObject returns the object id of the index that holds the rows of an index-organized table.
func (t *Table) IndexObject() uint32 { return 3_000_000 + t.Object }
