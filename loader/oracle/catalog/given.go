package catalog

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/dictionary"
)

// given is what Dictionary files have said of a table. It is stored, to tell files that DDL has left behind from edited ones.
type given struct {
	Shape   string   `json:"shape"`
	Objects []uint32 `json:"objects"`
}

// givenOf must give the same in every release, or the files would seem edited.
func givenOf(d *Definition) given {
	hash := sha256.New()
	fmt.Fprintln(hash, d.Key, d.Stored)
	for _, c := range d.Form().Columns {
		fmt.Fprintf(hash, "%q %q %t %d %q\n", c.Name, c.Declared, c.NotNull, c.Charset, c.Zone)
	}
	return given{fmt.Sprintf("%x", hash.Sum(nil)[:12]), d.Objects}
}

func (g given) sharesID(d *Definition) bool {
	return slices.ContainsFunc(d.Objects, func(id uint32) bool { return slices.Contains(g.Objects, id) })
}

// Give brings in the selected tables of Dictionary files. One that is new or edited there is taken to
// hold at since. Of the others, the catalog keeps what the redo has made of them.
func (c *Catalog) Give(files []*Definition, since uint64) {
	for n, h := range c.tables {
		if _, listed := c.listed[n]; !listed && h.given.Shape != "" {
			c.Forget(n.owner, n.table)
		}
	}
	for _, d := range files {
		n, now := name{d.Owner, d.Name}, givenOf(d)
		h := c.tables[n]
		switch {
		case h == nil:
			c.Reset(d, since)
		case h.given.Shape != now.Shape || !h.given.sharesID(d):
			c.retake(h, d, since)
		case slices.Equal(h.given.Objects, now.Objects):
			continue
		case h.given.sharesID(h.newest().Definition):
			c.Amend(h.newest(), func(known *Definition) {
				known.Objects = slices.DeleteFunc(known.Objects, h.given.withdrawnFrom(d))
				known.DataObjects = slices.DeleteFunc(known.DataObjects, h.given.withdrawnFrom(d))
				AddIDs(known, d)
			})
		}
		c.tables[n].given, c.changed[n] = now, true
	}
}

// withdrawnFrom tells the ids that the files gave once, and no longer do.
func (g given) withdrawnFrom(d *Definition) func(uint32) bool {
	return func(id uint32) bool { return slices.Contains(g.Objects, id) && !slices.Contains(d.Objects, id) }
}

// retake puts a file's definition in the place of a history. If that is of the same table, the ids that the redo has shown stay.
func (c *Catalog) retake(h *history, d *Definition, since uint64) {
	known, withdrawn := *h.newest().Definition, h.given.withdrawnFrom(d)
	known.Objects = slices.DeleteFunc(slices.Clone(known.Objects), withdrawn)
	known.DataObjects = slices.DeleteFunc(slices.Clone(known.DataObjects), withdrawn)
	if v := c.Reset(d, since); (given{Objects: known.Objects}).sharesID(d) {
		c.Amend(v, func(taken *Definition) { AddIDs(taken, &known) })
	}
}

// AddIDs gives a definition the ids that only another one of the same table has.
func AddIDs(to, from *Definition) {
	for _, id := range from.Objects {
		if !slices.Contains(to.Objects, id) {
			to.Objects = append(to.Objects, id)
		}
	}
	for _, id := range from.DataObjects {
		if !slices.Contains(to.DataObjects, id) {
			to.DataObjects = append(to.DataObjects, id)
		}
	}
	for _, segment := range from.LOBs {
		if !slices.ContainsFunc(to.LOBs, func(s dictionary.LOBSegment) bool { return s.Object == segment.Object }) {
			to.LOBs = append(to.LOBs, segment)
		}
	}
	if to.OwnerID == 0 {
		to.OwnerID = from.OwnerID
	}
}

// RewindGiven comes before Give where the position has been moved. It goes back to the files for the tables that
// DDL has changed only after an SCN, and fails for those that it has changed on both sides.
func (c *Catalog) RewindGiven(files []*Definition, scn uint64) error {
	byName := map[name]*Definition{}
	for _, d := range files {
		byName[name{d.Owner, d.Name}] = d
	}
	var problems []error
	for _, n := range slices.SortedFunc(maps.Keys(c.tables), name.compare) {
		switch h, d := c.tables[n], byName[n]; {
		case h == nil || h.lastChange() <= scn:
		case h.altered != 0 && h.altered <= scn && (d == nil || givenOf(d).Shape == h.given.Shape):
			problems = append(problems, change.Stopf("DDL has changed %s from SCN %d to SCN %d, and its definition at SCN %d is no longer kept",
				dictionary.Spell(n.owner, n.table), h.altered, h.lastChange(), scn).
				WithCure("give that definition in the Dictionary; or set the position before SCN %d, or to SCN %d or later", h.altered, h.lastChange()))
		case d == nil:
			c.Forget(n.owner, n.table)
		default:
			c.retake(h, d, scn)
			c.tables[n].given = givenOf(d)
		}
	}
	return errors.Join(problems...)
}

// IsGiven reports whether a table's definition began as that of a Dictionary file.
func (c *Catalog) IsGiven(owner, table string) bool {
	h := c.tables[name{owner, table}]
	return h != nil && h.given.Shape != ""
}
