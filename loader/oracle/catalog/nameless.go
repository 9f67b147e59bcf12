package catalog

import (
	"fmt"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// NeedsDictionary says why LogMiner, without a dictionary, may leave changes to a table out or
// show them wrongly. It is empty if there is no such reason. unread is as in a Version.
func NeedsDictionary(d *Definition, unread []bool) string {
	for i := range d.Columns {
		switch c := &d.Columns[i]; {
		case c.Type == change.CLOB || c.Type == change.BLOB || c.Type == change.Long || c.Type == change.LongRaw:
			if !unread[i] {
				return fmt.Sprintf("has the column %s %s, whose values lie outside the row and are not left out by MapExclude", c.Name, c.Declared)
			}
		case c.HasLocator() || c.IsExtended():
			return fmt.Sprintf("has the column %s %s, whose values lie outside the row", c.Name, c.Declared)
		}
		if name := d.Columns[i].Name; strings.HasPrefix(name, "COL ") {
			return fmt.Sprintf("has a column named %q, as LogMiner names columns by their place", name)
		}
	}
	switch {
	case d.IndexOrganized:
		return "is index-organized"
	case d.Cluster != "":
		return "is in a cluster"
	case d.Stored == nil:
		return "has hidden columns whose places are not known"
	}
	return ""
}
