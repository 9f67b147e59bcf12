package mined

import (
	"slices"

	"github.com/redoload/redoload/regress/model"
)

// Supported reports whether LogMiner shows a table's changes as anything but UNSUPPORTED.
func Supported(t *model.Table) bool {
	return !slices.ContainsFunc(t.Columns, func(c model.Column) bool {
		return c.Type.Kind == model.KindBoolean || c.Type.Kind == model.KindOther
	})
}

// logged reports whether supplemental logging covers a type.
func logged(t model.Type) bool { return !t.IsLOB() && !t.IsLong() && t.Kind != model.KindXML }

// LeftOut lists the columns of a change's two images whose values its rows do
// not give. No LOB, LONG or XMLTYPE has its old value there, and it has its new
// one only if the statement assigned all of it.
func LeftOut(e model.Event) (before, after []int) {
	for i, column := range e.Table.Columns {
		if logged(column.Type) {
			continue
		}
		if e.Before != nil {
			before = append(before, i)
		}
		if e.Op == model.Update && (e.LOB != nil || !slices.Contains(e.Set, i)) {
			after = append(after, i)
		}
	}
	return before, after
}

// ShowsRowID reports whether any row of a change has its ROWID, not the placeholder.
func ShowsRowID(e model.Event) bool {
	return slices.ContainsFunc(NewRenderer(Options{}).Rows(e), func(row Row) bool { return row.RowID == e.RowID.String() })
}
