package tdsrig

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"math"
	"net/url"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
)

// catalogue has the part of each view that the manual documents and a client needs. An object's id is
// its name in SQLite, such as "dbo.part", and a type's id is its name. Key sizes are kept by triggers.
const catalogue = `
CREATE TABLE "sys.schemas" (name PRIMARY KEY COLLATE ci);
INSERT INTO "sys.schemas" VALUES ('dbo');
CREATE TABLE "sys.columns" (column_id INTEGER PRIMARY KEY, object_id, name COLLATE ci, system_type_id, max_length, precision, scale, collation_name,
	is_nullable, is_identity, default_object_id, fallback, is_ansi_padded DEFAULT 1, is_computed DEFAULT 0, generated_always_type DEFAULT 0, UNIQUE (object_id, name));
CREATE VIEW "sys.objects" AS SELECT name object_id, 'USER_TABLE' type_desc FROM sqlite_schema WHERE type = 'table';
CREATE VIEW "sys.triggers" AS SELECT tbl_name parent_id, 0 is_instead_of_trigger, 0 is_disabled FROM sqlite_schema WHERE type = 'trigger' AND name NOT LIKE 'size of %';
CREATE VIEW "sys.foreign_keys" AS SELECT object_id parent_object_id, f."table" referenced_object_id, on_delete <> 'NO ACTION' delete_referential_action,
	on_update <> 'NO ACTION' update_referential_action FROM "sys.objects", pragma_foreign_key_list(object_id) f WHERE f.seq = 0;
CREATE VIEW "sys.indexes" AS SELECT object_id, i.seq + 1 index_id, i.name, i."unique" is_unique, i.origin = 'pk' is_primary_key, i.partial has_filter,
	0 is_disabled, 0 is_hypothetical FROM "sys.objects", pragma_index_list(object_id) i;
CREATE VIEW "sys.index_columns" AS SELECT i.object_id, index_id, column_id, seqno + 1 key_ordinal
	FROM "sys.indexes" i, pragma_index_info(i.name) k, "sys.columns" c WHERE c.object_id = i.object_id AND c.name = k.name`

// file is one database.
type file struct {
	driver *sqlite.Driver
	path   string
}

func (f file) Driver() driver.Driver { return f.driver }

func (f file) Connect(context.Context) (driver.Conn, error) {
	return f.driver.Open("file:" + url.PathEscape(f.path) + "?_dqs=0&_pragma=busy_timeout(60000)&_pragma=synchronous(OFF)&_pragma=journal_mode(WAL)&_pragma=foreign_keys(1)")
}

func (s *Server) createDatabase(name string) error {
	d := &sqlite.Driver{}
	d.MustRegisterCollationUtf8("ci", func(a, b string) int {
		return strings.Compare(strings.ToLower(strings.TrimRight(a, " ")), strings.ToLower(strings.TrimRight(b, " ")))
	})
	for name, function := range functions() {
		d.MustRegisterDeterministicScalarFunction(name, -1, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
			return function(args)
		})
	}
	db := sql.OpenDB(file{d, filepath.Join(s.dir, name+".db")})
	db.SetMaxIdleConns(0)
	if _, err := db.ExecContext(context.Background(), catalogue); err != nil {
		return errors.Join(err, db.Close())
	}
	s.locked(func() { s.databases[name] = db })
	return nil
}

// functions are what translated expressions call.
func functions() map[string]func([]driver.Value) (driver.Value, error) {
	return map[string]func([]driver.Value) (driver.Value, error){
		// Its arguments are a value, a type, whether to cut in silence, and whether NULL is allowed.
		"convert": func(a []driver.Value) (driver.Value, error) {
			if a[0] == nil && a[6] == int64(0) {
				return nil, refusal{515, "Cannot insert the value NULL into a column that does not allow nulls."}
			}
			return dataType{a[1].(string), int(a[2].(int64)), int(a[3].(int64)), int(a[4].(int64))}.convert(a[0], a[5] == int64(1))
		},
		"from_bits": func(a []driver.Value) (driver.Value, error) { return math.Float64frombits(uint64(a[0].(int64))), nil },
		"type_name": func(a []driver.Value) (driver.Value, error) { return a[0], nil },
		"object_name": func(a []driver.Value) (driver.Value, error) {
			_, name, _ := strings.Cut(a[0].(string), ".")
			return name, nil
		},
		"object_schema_name": func(a []driver.Value) (driver.Value, error) {
			schema, _, _ := strings.Cut(a[0].(string), ".")
			return schema, nil
		},
		"object_id": func(a []driver.Value) (id driver.Value, err error) {
			return id, attempt(func() { id = newParser(nil, a[0].(string)).object() })
		},
		"datalength": func(a []driver.Value) (driver.Value, error) {
			switch v := a[0].(type) {
			case string:
				return int64(len(wide(v))), nil
			case []byte:
				return int64(len(v)), nil
			case nil:
				return nil, nil
			}
			return int64(8), nil
		},
		"plus": func(a []driver.Value) (driver.Value, error) {
			x, isText := a[0].(string)
			y, alsoText := a[1].(string)
			m, isInteger := a[0].(int64)
			n, alsoInteger := a[1].(int64)
			switch {
			case a[0] == nil || a[1] == nil:
				return nil, nil
			case isText && alsoText:
				return x + y, nil
			case isInteger && alsoInteger:
				return m + n, nil
			}
			return nil, refusal{402, "The data types are incompatible in the add operator."}
		},
	}
}
