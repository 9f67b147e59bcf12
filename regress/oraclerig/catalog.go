package oraclerig

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/regress/model"
)

// indexOffset parts the object id of a key's index from that of its table.
const indexOffset = 500_000

// typeFacts is what DBA_TAB_COLS says of a type. Nil and "" are NULL.
type typeFacts struct {
	name, owner, charUsed, charset string
	length, chars                  int
	precision, scale               any
}

func describeType(t model.Type) typeFacts {
	name, _, _ := strings.Cut(t.Declared, "(")
	name = strings.TrimSpace(name)
	size, fraction := t.Size(0, 1), t.Size(0, 6)
	switch t.Kind {
	case model.KindNumber:
		switch {
		case name == "FLOAT":
			return typeFacts{name: name, length: 22, precision: t.Size(0, 126)}
		case len(t.Sizes) == 0:
			return typeFacts{name: "NUMBER", length: 22, scale: either[any](name == "NUMBER", nil, 0)}
		case strings.Contains(t.Declared, "*"):
			return typeFacts{name: "NUMBER", length: 22, scale: size}
		}
		return typeFacts{name: "NUMBER", length: 22, precision: size, scale: t.Size(1, 0)}
	case model.KindChar, model.KindVarchar:
		f := typeFacts{name: either(t.Kind == model.KindChar, "CHAR", "VARCHAR2"), length: size, chars: size, charUsed: "B", charset: "CHAR_CS"}
		if strings.HasSuffix(t.Declared, "CHAR)") {
			f.length, f.charUsed = min(4*size, max(size, 4000)), "C"
		}
		return f
	case model.KindNChar, model.KindNVarchar:
		return typeFacts{name: name, length: 2 * size, chars: size, charUsed: "C", charset: "NCHAR_CS"}
	case model.KindTimestamp:
		return typeFacts{name: fmt.Sprintf("TIMESTAMP(%d)", fraction), length: either(fraction == 0, 7, 11), scale: fraction}
	case model.KindTimestampZoned:
		return typeFacts{name: fmt.Sprintf("TIMESTAMP(%d) WITH TIME ZONE", fraction), length: 13, scale: fraction}
	case model.KindTimestampLocal:
		return typeFacts{name: fmt.Sprintf("TIMESTAMP(%d) WITH LOCAL TIME ZONE", fraction), length: either(fraction == 0, 7, 11), scale: fraction}
	case model.KindIntervalYear:
		return typeFacts{name: fmt.Sprintf("INTERVAL YEAR(%d) TO MONTH", t.Size(0, 2)), length: 5, precision: t.Size(0, 2), scale: 0}
	case model.KindIntervalDay:
		days, fraction := t.Size(0, 2), t.Size(1, 6)
		if !strings.HasSuffix(name, "DAY") {
			days, fraction = 2, t.Size(0, 6)
		}
		return typeFacts{name: fmt.Sprintf("INTERVAL DAY(%d) TO SECOND(%d)", days, fraction), length: 11, precision: days, scale: fraction}
	case model.KindXML:
		return typeFacts{name: name, owner: "SYS", length: 2000}
	}
	usual := map[string]int{"BINARY_FLOAT": 4, "BINARY_DOUBLE": 8, "BOOLEAN": 1, "DATE": 7, "ROWID": 10,
		"UROWID": 4000, "CLOB": 4000, "NCLOB": 4000, "BLOB": 4000}[name]
	return typeFacts{name: name, length: t.Size(0, usual), charset: map[string]string{"CLOB": "CHAR_CS", "LONG": "CHAR_CS", "NCLOB": "NCHAR_CS"}[name]}
}

// describeTable puts a table into the catalog's views, with all its columns logged.
func (s *Server) describeTable(t *table) {
	add := func(view string, row fields) {
		row["OWNER"], row["TABLE_NAME"] = t.Owner, t.Name
		s.store.insert(view, row)
	}
	s.store.exec("INSERT INTO ALL_USERS SELECT ?1, ?2, 'N' WHERE ?1 NOT IN (SELECT USERNAME FROM ALL_USERS)", t.Owner, t.OwnerID())
	add("DBA_TABLES", fields{"TABLESPACE_NAME": "USERS", "PARTITIONED": "NO", "ROW_MOVEMENT": "DISABLED", "TEMPORARY": "N",
		"NESTED": "NO", "SECONDARY": "N", "DROPPED": "NO", "LOGGING": "YES", "COMPRESSION": "DISABLED"})
	add("DBA_LOG_GROUPS", fields{"LOG_GROUP_NAME": fmt.Sprint("SYS_L00", t.Object), "LOG_GROUP_TYPE": "ALL COLUMN LOGGING",
		"ALWAYS": "ALWAYS", "GENERATED": "GENERATED NAME"})
	s.describeObject(t, t.Name, "TABLE", t.Object, t.dataObject)
	for i, column := range t.Columns {
		f := describeType(column.Type)
		add("DBA_TAB_COLS", fields{"COLUMN_NAME": column.Name, "QUALIFIED_COL_NAME": column.Name, "COLUMN_ID": i + 1, "SEGMENT_COLUMN_ID": i + 1,
			"INTERNAL_COLUMN_ID": i + 1, "DATA_TYPE": f.name, "DATA_TYPE_OWNER": f.owner, "DATA_LENGTH": f.length, "CHAR_LENGTH": f.chars,
			"CHAR_USED": f.charUsed, "CHARACTER_SET_NAME": f.charset, "DATA_PRECISION": f.precision, "DATA_SCALE": f.scale,
			"NULLABLE":      either(column.NotNull || slices.Contains(t.Key, i), "N", "Y"),
			"HIDDEN_COLUMN": "NO", "VIRTUAL_COLUMN": "NO", "USER_GENERATED": "YES", "IDENTITY_COLUMN": "NO"})
		if column.Type.IsLOB() {
			segment, index := fmt.Sprintf("SYS_LOB%010dC%05d$$", t.Object, i+1), fmt.Sprintf("SYS_IL%010dC%05d$$", t.Object, i+1)
			add("DBA_LOBS", fields{"COLUMN_NAME": column.Name, "SEGMENT_NAME": segment, "INDEX_NAME": index, "CHUNK": 8192,
				"SECUREFILE": either(t.BasicFile, "NO", "YES")})
			id := t.LOBObject(i)
			s.describeObject(t, segment, "LOB", id, id)
			s.describeObject(t, index, "INDEX", id+1, id+1)
		}
	}
	if len(t.Key) == 0 {
		return
	}
	key := t.keyName()
	add("DBA_CONSTRAINTS", fields{"CONSTRAINT_NAME": key, "CONSTRAINT_TYPE": "P", "STATUS": "ENABLED", "VALIDATED": "VALIDATED",
		"DEFERRABLE": "NOT DEFERRABLE", "INDEX_NAME": key})
	add("DBA_INDEXES", fields{"INDEX_NAME": key, "INDEX_TYPE": "NORMAL", "TABLE_OWNER": t.Owner, "UNIQUENESS": "UNIQUE", "STATUS": "VALID"})
	s.describeObject(t, key, "INDEX", t.Object+indexOffset, t.Object+indexOffset)
	for i, column := range t.Key {
		name := t.Columns[column].Name
		add("DBA_CONS_COLUMNS", fields{"CONSTRAINT_NAME": key, "COLUMN_NAME": name, "POSITION": i + 1})
		s.store.insert("DBA_IND_COLUMNS", fields{"INDEX_OWNER": t.Owner, "INDEX_NAME": key, "TABLE_OWNER": t.Owner, "TABLE_NAME": t.Name,
			"COLUMN_NAME": name, "COLUMN_POSITION": i + 1})
	}
}

func (t *table) keyName() string { return fmt.Sprint("SYS_C00", t.Object) }

func (s *Server) describeObject(t *table, name, kind string, object, dataObject uint32) {
	s.store.insert("DBA_OBJECTS", fields{"OWNER": t.Owner, "OBJECT_NAME": name, "OBJECT_ID": object, "DATA_OBJECT_ID": dataObject,
		"OBJECT_TYPE": kind, "CREATED": t.created, "LAST_DDL_TIME": t.lastDDL, "STATUS": "VALID", "TEMPORARY": "N"})
}

// addExtent lists a row's block as an extent of its own, because the model deals out blocks one by one.
func (s *Server) addExtent(t *table, id model.RowID) {
	s.store.insert("DBA_EXTENTS", fields{"OWNER": t.Owner, "SEGMENT_NAME": t.Name, "SEGMENT_TYPE": "TABLE", "TABLESPACE_NAME": "USERS",
		"EXTENT_ID": len(t.blocks), "FILE_ID": id.Block >> 22, "RELATIVE_FNO": id.Block >> 22, "BLOCK_ID": id.Block & (1<<22 - 1), "BLOCKS": 1, "BYTES": 8192})
	t.blocks[id.Block], t.dataObject = true, id.Object
	s.store.exec("UPDATE DBA_OBJECTS SET DATA_OBJECT_ID = ? WHERE OBJECT_ID = ?", t.dataObject, t.Object)
}

func (s *Server) forgetTable(t *table) {
	for _, view := range []string{"DBA_TABLES", "DBA_LOG_GROUPS", "DBA_TAB_COLS", "DBA_CONSTRAINTS", "DBA_CONS_COLUMNS", "DBA_INDEXES", "DBA_LOBS"} {
		s.store.exec("DELETE FROM "+view+" WHERE OWNER = ? AND TABLE_NAME = ?", t.Owner, t.Name)
	}
	s.store.exec("DELETE FROM DBA_IND_COLUMNS WHERE TABLE_OWNER = ? AND TABLE_NAME = ?", t.Owner, t.Name)
	s.store.exec("DELETE FROM DBA_OBJECTS WHERE OWNER = ? AND OBJECT_NAME IN (?, ?)", t.Owner, t.Name, t.keyName())
	s.store.exec("DELETE FROM DBA_OBJECTS WHERE OBJECT_NAME LIKE ?", fmt.Sprintf("SYS_%%%010dC%%", t.Object))
	s.store.exec("DELETE FROM DBA_EXTENTS WHERE OWNER = ? AND SEGMENT_NAME = ?", t.Owner, t.Name)
}
