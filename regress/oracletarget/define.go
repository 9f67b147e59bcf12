package oracletarget

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

type table struct {
	owner, name string
	// stored is the name in SQLite.
	stored  string
	columns []*column
	keys    []key
}

type column struct {
	name, stored string
	// kind is the type without its sizes. size is a length or a precision.
	kind                  string
	size, scale           int
	inCharacters, notNull bool
	// fallback is the default, for SQLite.
	fallback string
}

// noScale is that of a NUMBER that floats.
const noScale = -127

// key is a constraint of the kind P, U or R; or an index of the kind UNIQUE or NONUNIQUE.
type key struct {
	name, kind string
	columns    []string
	// A foreign key has a parent's key, and a rule for deletes.
	parentOwner, parentKey, rule string
}

func (t *table) find(name string) *column {
	if t != nil {
		if at := slices.IndexFunc(t.columns, func(c *column) bool { return c.name == name }); at >= 0 {
			return t.columns[at]
		}
	}
	return nil
}

func (t *table) column(name string) *column {
	c := t.find(name)
	if c == nil {
		refuse(904, "%q: invalid identifier", name)
	}
	return c
}

// indexed returns a list of columns for SQLite, if Oracle would index them.
func (t *table) indexed(names []string, constraint bool) string {
	var stored []string
	size := 0
	for _, name := range names {
		c := t.column(name)
		if strings.HasSuffix(c.kind, "LOB") || constraint && c.kind == "TIMESTAMP WITH TIME ZONE" {
			refuse(2329, "column of datatype %s cannot be unique or a primary key", c.kind)
		}
		stored, size = append(stored, c.stored), size+c.bytes()+1
	}
	if size > 6398 {
		refuse(1450, "maximum key length (6398) exceeded")
	}
	return "(" + strings.Join(stored, ", ") + ")"
}

func (c *column) bytes() int {
	switch {
	case c.kind == "NCHAR" || c.kind == "NVARCHAR2":
		return 2 * c.size
	case c.inCharacters:
		return min(4*c.size, 4000)
	case c.kind == "CHAR" || c.kind == "VARCHAR2" || c.kind == "RAW":
		return c.size
	}
	return cmp.Or(map[string]int{"BINARY_FLOAT": 4, "BINARY_DOUBLE": 8}[c.kind], 22)
}

// define runs DDL, which commits before and after.
func (s *session) define(ctx context.Context, ns nodes) error {
	if ns.take("ALTER SESSION SET") {
		name := ns.name()
		ns.want("=")
		if len(ns) != 1 || !strings.Contains(" NLS_NUMERIC_CHARACTERS NLS_CALENDAR NLS_COMP NLS_SORT TIME_ZONE DDL_LOCK_TIMEOUT COMMIT_WAIT ", " "+name+" ") {
			refuse(2248, "invalid option for ALTER SESSION")
		}
		if name == "NLS_NUMERIC_CHARACTERS" {
			s.decimalPoint, s.translated = ns[0].text == "'.,'", nil
		}
		return nil
	}
	if err := cmp.Or(s.end("COMMIT"), s.begin(ctx)); err != nil {
		return err
	}
	defer s.end("ROLLBACK") //nolint:errcheck // it follows another error, if it does anything
	s.db.mu.Lock()
	defer s.db.mu.Unlock()
	s.db.version++
	t, script := s.change(ns)
	if _, err := s.conn.ExecContext(context.Background(), script+";"+t.entries()); err != nil {
		return err
	}
	if s.db.tables[t.owner+`"`+t.name] = t; t.columns == nil {
		delete(s.db.tables, t.owner+`"`+t.name)
	}
	return s.end("COMMIT")
}

// change returns a table as it will be, and SQLite's statements for that.
func (s *session) change(ns nodes) (t *table, script string) {
	existing := func() *table {
		copied := *s.table(&ns)
		copied.columns, copied.keys = slices.Clone(copied.columns), slices.Clone(copied.keys)
		return &copied
	}
	switch unique := ns.index("CREATE UNIQUE") == 0; {
	case ns.take("CREATE TABLE"):
		t = &table{stored: "t" + strconv.Itoa(s.db.version)}
		if t.owner, t.name = s.qualified(&ns); s.db.tables[t.owner+`"`+t.name] != nil {
			refuse(955, "name is already used by an existing object")
		}
		var columns, constraints []string
		for _, item := range ns.group().list() {
			if line := s.constraint(t, &item, nil); line != "" {
				constraints = append(constraints, line)
			} else {
				c := s.addColumn(t, &item)
				for columns = append(columns, c.stored); len(item) > 0; {
					constraints = append(constraints, s.constraint(t, &item, c))
				}
			}
			item.end()
		}
		script = "CREATE TABLE " + t.stored + " (" + strings.Join(append(columns, constraints...), ", ") + ")"
	case ns.take("CREATE INDEX"), ns.take("CREATE UNIQUE INDEX"):
		_, name := s.qualified(&ns)
		ns.want("ON")
		t = existing()
		k := key{name: name, kind: "NONUNIQUE", columns: ns.group().names()}
		if script = "CREATE INDEX "; unique {
			k.kind, script = "UNIQUE", "CREATE UNIQUE INDEX "
		}
		t.keys, script = append(t.keys, k), script+quote(name)+" ON "+t.stored+t.indexed(k.columns, false)
	case ns.take("DROP TABLE"):
		t = existing()
		t.columns, t.keys, script = nil, nil, "DROP TABLE "+t.stored
		ns.take("PURGE")
	default:
		ns.want("ALTER TABLE")
		t = existing()
		script = s.alter(t, &ns)
	}
	ns.end()
	return t, script
}

func (s *session) alter(t *table, ns *nodes) string {
	if ns.take("ADD") {
		return "ALTER TABLE " + t.stored + " ADD " + s.addColumn(t, ns).stored
	}
	renames := ns.take("RENAME COLUMN")
	if !renames {
		ns.want("MODIFY")
		inside := ns.group()
		ns = &inside
	}
	old := t.column(ns.name())
	c := *old
	switch {
	case renames:
		ns.want("TO")
		if c.name = ns.name(); t.find(c.name) != nil {
			refuse(957, "duplicate column name")
		}
		for i := range t.keys {
			if at := slices.Index(t.keys[i].columns, old.name); at >= 0 {
				t.keys[i].columns = slices.Replace(slices.Clone(t.keys[i].columns), at, at+1, c.name)
			}
		}
	case ns.take("NULL"):
		if c.notNull = false; !old.notNull {
			refuse(1451, "column to be modified to NULL cannot be modified to NULL")
		}
	default:
		s.readType(&c, ns)
		if change := old.kind + "/" + c.kind; old.kind != c.kind && change != "CHAR/VARCHAR2" && change != "DATE/TIMESTAMP" {
			refuse(1439, "column to be modified must be empty to change datatype")
		}
		if c.kind == "NUMBER" && c.scale != noScale && (c.scale < old.scale || c.size-c.scale < old.size-old.scale) {
			refuse(1440, "column to be modified must be empty to decrease precision or scale")
		}
	}
	ns.end()
	t.columns[slices.Index(t.columns, old)] = &c
	return fmt.Sprintf("UPDATE %s SET %s = %s", t.stored, c.stored, s.fitted(&c, c.stored, 1407))
}

func (s *session) addColumn(t *table, ns *nodes) *column {
	c := &column{name: ns.name(), stored: "c" + strconv.Itoa(len(t.columns))}
	if t.find(c.name) != nil {
		refuse(957, "duplicate column name")
	}
	if s.readType(c, ns); ns.take("DEFAULT") {
		c.fallback, *ns = s.expression((*ns)[:1], nil), (*ns)[1:]
	}
	c.notNull, t.columns = ns.take("NOT NULL"), append(t.columns, c)
	return c
}

func (s *session) readType(c *column, ns *nodes) {
	sizes := func(into ...*int) {
		for i, item := range ns.group().list() {
			sign := 1
			if item.take("-") {
				sign = -1
			}
			n, err := strconv.Atoi(strings.Replace(item[0].text, "*", "38", 1))
			*into[i], item = sign*n, item[1:]
			if c.inCharacters = item.take("CHAR"); err != nil || !item.take("BYTE") && len(item) > 0 {
				refuse(907, "missing right parenthesis")
			}
			if c.kind == "NUMBER" && i == 0 {
				c.scale = 0
			}
		}
	}
	c.kind, c.size, c.scale = ns.name(), 0, 0
	least, most := 0, 9
	switch c.kind {
	case "NUMBER":
		c.scale, most = noScale, 38
		sizes(&c.size, &c.scale)
	case "CHAR", "VARCHAR2", "NCHAR", "NVARCHAR2", "RAW", "FLOAT":
		least, most = 1, map[string]int{"CHAR": 2000, "VARCHAR2": 4000, "NCHAR": 1000, "NVARCHAR2": 2000, "RAW": 2000, "FLOAT": 126}[c.kind]
		sizes(&c.size)
	case "TIMESTAMP":
		c.scale = 6
		sizes(&c.scale)
		for _, zone := range []string{" WITH TIME ZONE", " WITH LOCAL TIME ZONE"} {
			if ns.take(zone) {
				c.kind += zone
			}
		}
	case "INTERVAL":
		c.kind, c.size = "INTERVAL "+ns.name(), 2
		if sizes(&c.size); c.kind == "INTERVAL YEAR" {
			ns.want("TO MONTH")
			c.kind += " TO MONTH"
		} else {
			ns.want("TO SECOND")
			c.kind, c.scale = c.kind+" TO SECOND", 6
			sizes(&c.scale)
		}
	case "BINARY_FLOAT", "BINARY_DOUBLE", "DATE", "CLOB", "NCLOB", "BLOB", "ROWID", "UROWID":
	default:
		if c.kind != "BOOLEAN" || s.server.options.Major < 23 {
			refuse(902, "invalid datatype")
		}
	}
	if c.size < least || c.size > most || c.kind != "NUMBER" && (c.scale < 0 || c.scale > 9) {
		refuse(910, "specified length too long for its datatype")
	}
}

// constraint reads one of a table, which may be missing, or one of the column c.
func (s *session) constraint(t *table, ns *nodes, c *column) string {
	k := key{name: fmt.Sprintf("SYS_C%d_%d", s.db.version, len(t.keys))}
	if ns.take("CONSTRAINT") {
		k.name = ns.name()
	}
	switch {
	case ns.take("PRIMARY KEY"):
		k.kind = "P"
	case ns.take("UNIQUE"):
		k.kind = "U"
	case ns.take("FOREIGN KEY") || c != nil:
		k.kind = "R"
	default:
		return ""
	}
	if k.columns = ns.group().names(); c != nil {
		k.columns = []string{c.name}
	}
	line := "UNIQUE " + t.indexed(k.columns, true)
	for _, name := range k.columns {
		t.column(name).notNull = t.column(name).notNull || k.kind == "P"
	}
	if k.kind == "R" {
		ns.want("REFERENCES")
		parent := s.table(ns)
		names := ns.group().names()
		to := parent.keys[slices.IndexFunc(parent.keys, func(k key) bool { return names == nil && k.kind == "P" || slices.Equal(k.columns, names) })]
		if k.parentOwner, k.parentKey, k.rule = parent.owner, to.name, "NO ACTION"; ns.take("ON DELETE CASCADE") {
			k.rule = "CASCADE"
		}
		line = "FOREIGN KEY " + t.indexed(k.columns, true) + " REFERENCES " + parent.stored + parent.indexed(to.columns, true) + " ON DELETE " + k.rule
	}
	t.keys = append(t.keys, k)
	return line
}
