package catalog

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/oracle/session"
)

// ReadStorage adds to what Read gave the numbers that only the redo reader needs: those of the owners and of the LOB segments.
func ReadStorage(ctx context.Context, s *session.Session, definitions []*Definition) error {
	owners := map[string]uint32{}
	if err := s.Query(ctx, "SELECT username, user_id FROM all_users", nil, func(row []driver.Value) error {
		owners[session.Text(row[0])] = uint32(session.Uint(row[1]))
		return nil
	}); err != nil {
		return fmt.Errorf("read the users from the data dictionary: %w", err)
	}
	r, withLOBs := reading{s: s}, map[name]*Definition{}
	for _, d := range definitions {
		if d.OwnerID = owners[d.Owner]; slices.ContainsFunc(d.Columns, func(c change.Column) bool { return c.HasLocator() || c.IsExtended() }) {
			r.owners, r.tables, withLOBs[name{d.Owner, d.Name}] = append(r.owners, d.Owner), append(r.tables, d.Name), d
		}
	}
	if len(withLOBs) == 0 {
		return nil
	}
	return r.query(ctx, part{what: "LOB segments", owner: "l.owner", table: "l.table_name", query: `
		SELECT l.owner, l.table_name, o.object_id, o.data_object_id, o.object_type
		FROM dba_lobs l JOIN dba_objects o ON o.owner = l.owner
		WHERE (o.object_name = l.segment_name AND o.object_type IN ('LOB', 'LOB PARTITION', 'LOB SUBPARTITION')
		OR o.object_name = l.index_name AND o.object_type IN ('INDEX', 'INDEX PARTITION', 'INDEX SUBPARTITION'))%s ORDER BY o.object_id`,
	}, func(n name, row []driver.Value) {
		if d := withLOBs[n]; d != nil {
			d.LOBs = append(d.LOBs, dictionary.LOBSegment{
				Object: uint32(session.Uint(row[0])), DataObject: uint32(session.Uint(row[1])), Index: strings.HasPrefix(session.Text(row[2]), "INDEX"),
			})
		}
	})
}
