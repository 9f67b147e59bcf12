package snapshot

import (
	"context"
	"database/sql/driver"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/compare"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/session"
)

// mostAddresses bounds one query.
const mostAddresses = 200

// Find implements compare.Source. It visits each row once, however often it is named.
func (f *Flashback) Find(ctx context.Context, table *change.Table, scn uint64, at []compare.Address, visit func(*change.Row) error) error {
	return f.on(ctx, table, func(conn *session.Session, version *catalog.Version) error {
		if err := requireOwnRowIDs(ctx, conn, table, at); err != nil {
			return err
		}
		finder := newFinder(version)
		terms := map[string][]term{}
		for _, address := range at {
			found, exact := finder.terms(address)
			if !exact {
				return compare.ErrNoAddress
			} else if found != nil {
				terms[fmt.Sprintf("%q", found)] = found
			}
		}
		q := newQuery(version, nil, f.texts)
		row := change.Row{Table: table, Op: change.Read, SCN: scn, After: make([]change.Value, len(table.Columns))}
		var buffer []byte
		// Two spellings of a key, or a key and a ROWID, may name one row.
		seen := map[change.RowID]bool{}
		for names := range slices.Chunk(slices.Sorted(maps.Keys(terms)), mostAddresses) {
			from, args, _ := q.from(scn, span{}) // only the ends of a span can fail
			var either []string
			for _, name := range names {
				var all []string
				for _, t := range terms[name] {
					args = append(args, t.value)
					all = append(all, t.before+fmt.Sprint(":", len(args))+t.after)
				}
				either = append(either, "("+strings.Join(all, " AND ")+")")
			}
			err := conn.Query(ctx, "SELECT "+q.selectList()+" "+from+" WHERE "+strings.Join(either, " OR "), args, func(values []driver.Value) (err error) {
				if buffer, err = q.fill(&row, buffer[:0], values); err != nil || q.rowIDs && seen[row.RowID] {
					return err
				}
				seen[row.RowID] = true
				return visit(&row)
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// requireOwnRowIDs keeps another segment's ROWID from a query, which Oracle would refuse with ORA-01410.
func requireOwnRowIDs(ctx context.Context, conn *session.Session, table *change.Table, at []compare.Address) error {
	if !slices.ContainsFunc(at, func(a compare.Address) bool { return a.RowID.Known() }) {
		return nil
	}
	objects, err := dataObjects(ctx, conn, table)
	if err == nil && slices.ContainsFunc(at, func(a compare.Address) bool { return a.RowID.Known() && !slices.Contains(objects, a.RowID.Object) }) {
		return compare.ErrNoAddress
	}
	return err
}

// term is a condition around a bind.
type term struct {
	before string
	value  any
	after  string
}

// finder makes the conditions for the addresses in one table.
type finder struct {
	version        *catalog.Version
	number, moment *regexp.Regexp
}

func newFinder(version *catalog.Version) finder {
	return finder{
		version: version, number: regexp.MustCompile(`^-?\d+(\.\d+)?$`),
		moment: regexp.MustCompile(`^\+?(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(\.\d{1,9})?$`),
	}
}

// terms returns nil for an address that no row can have. It reports false where a query might miss the row.
func (f finder) terms(a compare.Address) (terms []term, exact bool) {
	if a.Key == nil {
		if a.RowID.Known() {
			terms = []term{{"ROWID = CHARTOROWID(", a.RowID.String(), ")"}}
		}
		return terms, !f.version.Definition.IndexOrganized
	}
	for n, i := range f.version.Table.Key {
		column, text := &f.version.Definition.Columns[i], a.Key[n]
		t := term{before: session.Quote(column.Name) + " = ", value: text}
		const mostDigits, mostBytes = 42, 2000
		switch kind := column.Type; {
		case text == "" || len(text) > mostBytes:
			return nil, false
		case kind == change.Raw:
			t.value = []byte(text)
		case kind == change.Number && len(text) <= mostDigits && f.number.MatchString(text):
			t.before, t.after = t.before+"TO_NUMBER(", ")"
		case (kind == change.Char || kind == change.Varchar) && utf8.ValidString(text) && (sortsAsBytes(column) || utf8.RuneCountInString(text) == len(text)):
		case kind == change.Date || kind == change.Timestamp:
			parts := f.moment.FindStringSubmatch(text)
			if parts == nil || kind == change.Date && parts[3] != "" {
				return nil, false
			}
			if day, err := time.Parse(time.DateTime, parts[1]+" "+parts[2]); err != nil || day.Year() < 1583 {
				return nil, false
			}
			if t.value = parts[1] + " " + parts[2] + parts[3]; kind == change.Date {
				t.before, t.after = t.before+"TO_DATE(", ", 'SYYYY-MM-DD HH24:MI:SS')"
			} else {
				t.before, t.after = t.before+"TO_TIMESTAMP(", ", 'SYYYY-MM-DD HH24:MI:SS.FF9')"
			}
		default:
			return nil, false
		}
		terms = append(terms, t)
	}
	return terms, true
}
