package live

import (
	"database/sql/driver"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/session"
	"github.com/redoload/redoload/loader/source/logminer/contents"
)

const (
	// There is no ORDER BY, as that would part continued rows.
	selectRows = "SELECT scn, timestamp, thread#, rs_id, ssn, xidusn, xidslt, xidsqn, operation_code, rollback, csf, status, info, " +
		"seg_owner, table_name, data_obj#, row_id, username, sql_redo"
	// lowestRSID is above the RS_ID of zeros, which is no address.
	lowestRSID = " 0x000000.00000000.0001 "
	longestIn  = 1000
)

// statement is SQL and its binds.
type statement struct {
	strings.Builder
	args []any
}

// add appends text in which each ? stands for the next argument.
func (s *statement) add(text string, args ...any) {
	for _, arg := range args {
		before, after, _ := strings.Cut(text, "?")
		s.args, text = append(s.args, arg), after
		s.WriteString(before + ":" + strconv.Itoa(len(s.args)))
	}
	s.WriteString(text)
}

// query asks for the rows that the pipeline has not had: those that steer transactions, all DDL, and
// the changes of tables that may be selected. Names find new tables, and ids renamed and dropped ones.
// Without a dictionary there are no names, and today has the ids that stand for them.
func (s *Source) query(facts session.Facts, objects []uint32, today *names) *statement {
	q := new(statement)
	if q.add(selectRows); today != nil && facts.CDB {
		q.add(", src_con_uid")
	}
	if q.add(" FROM v$logmnr_contents WHERE "); len(s.fed.rsIDs) > 0 {
		q.add("(scn > ? OR CASE", s.fed.SCN)
		for _, thread := range slices.Sorted(maps.Keys(s.fed.rsIDs)) {
			q.add(" WHEN thread# = ? AND rs_id >= ? AND rs_id <= ? THEN 1", uint64(thread), lowestRSID, s.fed.rsIDs[thread])
		}
		q.add(" ELSE 0 END = 0) AND ")
	}
	// Missing or damaged redo belongs to no container.
	q.add("(operation_code = 34 OR status IN (4, 1291, 1343) OR ")
	if today != nil && facts.CDB {
		// A change of no container may be ours, and must not be passed over.
		q.add("(src_con_uid = ? OR NVL(src_con_uid, 0) = 0 AND operation_code NOT IN (6, 7, 36)) AND ", today.container)
	} else if facts.CDB && !facts.InPDB {
		q.add("src_con_id = ? AND ", uint64(facts.Container))
	}
	q.add("(operation_code IN (5, 6, 7, 36)")
	if today == nil {
		q.addNames(s.plan.Selection.Tables)
	}
	for part := range slices.Chunk(objects, longestIn) {
		q.add(" OR data_obj# IN (" + strings.ReplaceAll(strings.Trim(fmt.Sprint(part), "[]"), " ", ", ") + ")")
	}
	q.add("))")
	return q
}

func (s *statement) addNames(patterns []grammar.Pattern) {
	names := map[string][]any{}
	for _, p := range patterns {
		if p.Owner == "" || strings.Contains(p.String(), "*") {
			s.addPattern(p)
		} else {
			names[p.Owner] = append(names[p.Owner], p.Table)
		}
	}
	for _, owner := range slices.Sorted(maps.Keys(names)) {
		for part := range slices.Chunk(names[owner], longestIn) {
			s.add(" OR (seg_owner = ?", owner)
			s.add(" AND table_name IN (?"+strings.Repeat(", ?", len(part)-1)+"))", part...)
		}
	}
}

func (s *statement) addPattern(p grammar.Pattern) {
	like := strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`, "*", "%").Replace
	s.add(` OR (table_name LIKE ? ESCAPE '\'`, like(p.Table))
	if p.Owner != "" {
		s.add(` AND seg_owner LIKE ? ESCAPE '\'`, like(p.Owner))
	}
	if p.Owner == "" || strings.Contains(p.Owner, "*") {
		s.add(" AND seg_owner <> 'SYS'")
	}
	s.add(")")
}

// scan reads the columns of selectRows.
func scan(row *contents.Row, v []driver.Value, zone *time.Location) error {
	a, err := parseRSID(session.Text(v[3]))
	if err != nil {
		return change.Stopf("the row at SCN %d has the RS_ID %q, which is no redo address", session.Uint(v[0]), session.Text(v[3]))
	}
	*row = contents.Row{
		SCN: session.Uint(v[0]), Time: instant(v[1], zone), Container: row.Container,
		Address: change.Address{
			Thread: uint16(session.Uint(v[2])), Sequence: a[0], Block: a[1], Offset: uint16(a[2]), Index: uint32(session.Uint(v[4])),
		},
		XID: session.XID(v[5:]), Code: contents.Code(session.Uint(v[8])), Undo: session.Uint(v[9]) == 1, Continues: session.Uint(v[10]) == 1,
		Status: int(session.Uint(v[11])), Info: session.Text(v[12]), Owner: session.Text(v[13]), Table: session.Text(v[14]),
		Object: uint32(session.Uint(v[15])), RowID: session.Text(v[16]), User: session.Text(v[17]),
		SQL: append(row.SQL[:0], session.Text(v[18])...), Draft: row.Draft[:0],
	}
	return nil
}

// parseRSID reads the form " 0x00002a.000001b5.0010 ". NULL is the zero address.
func parseRSID(text string) (a address, err error) {
	if text = strings.TrimPrefix(strings.TrimSpace(text), "0x"); text == "" {
		return a, nil
	}
	for i := range a {
		var part string
		part, text, _ = strings.Cut(text, ".")
		n, err := strconv.ParseUint(part, 16, 32)
		if err != nil {
			return a, err
		}
		a[i] = uint32(n)
	}
	return a, nil
}
