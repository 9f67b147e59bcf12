package tns

// The options of an execute.
const (
	optionDefine = 0x10
	optionCommit = 0x100
)

// The types in which the client binds a value of over 4,000 bytes.
const (
	longVarchar Type = 94
	longVarraw  Type = 95
)

// request is a call to run a statement or to fetch from it.
type request struct {
	cursor int
	// sql is empty for a statement that the cursor already has.
	sql string
	// runs holds the binds of each execution. It is empty for a fetch.
	runs   [][]Bind
	rows   int
	commit bool
}

// readExecute reads the full form of an execute, and returns the types of its binds too.
func (d *decoder) readExecute() (r request, types []bindType) {
	options := d.number()
	r.cursor, r.commit = d.number(), options&optionCommit != 0
	d.skip(1)
	sqlLength := d.number()
	d.skip(1)
	d.number()
	d.skip(3)
	r.rows = d.number()
	d.number() // the limit of a LONG
	d.skip(1)
	binds := d.count()
	d.skip(6)
	defines := d.count()
	d.skip(8)
	if sqlLength > 0 {
		r.sql = string(d.charset.decode(d.value()))
	}
	var settings [13]int
	for i := range settings {
		settings[i] = d.number()
	}
	for range binds + defines {
		types = append(types, d.readType())
	}
	count, query := settings[1], settings[7] == 1
	if query {
		r.rows, count = max(r.rows, count), 1
	}
	if options&optionDefine == 0 {
		r.runs = d.readRuns(types, count)
	}
	return r, types
}

// bindType is what an execute says of a bind.
type bindType struct {
	Type
	charset charset
	// size is the most bytes of a value.
	size int
}

func (d *decoder) readType() bindType {
	const repeated = 0x80
	t := bindType{Type: Type(d.byte())}
	if d.byte() == repeated { // only the SQL tells which bind this one repeats
		d.err = errProtocol
	}
	d.skip(2)
	t.size = d.number()
	d.number()
	d.number()
	d.text()
	d.number()
	t.charset = charset(d.number())
	d.skip(1)
	d.number()
	switch t.Type {
	case longVarchar:
		t.Type = Long
	case longVarraw:
		t.Type = LongRaw
	}
	return t
}

// readAgain reads the short form of an execute, whose binds have the cursor's types.
func (d *decoder) readAgain(cursors map[int]*cursor, query bool) (r request) {
	r.cursor = d.number()
	count := d.number()
	d.number()
	r.commit = d.number()&1 != 0 && !query
	if query {
		r.rows, count = count, 1
	}
	if known := cursors[r.cursor]; known != nil {
		r.runs = d.readRuns(known.types, count)
	} else {
		d.err = errProtocol // the request's length cannot be known
	}
	return r
}

func (d *decoder) readRuns(types []bindType, count int) (runs [][]Bind) {
	if len(types) == 0 {
		return [][]Bind{nil}
	}
	for i := 0; i < count && d.err == nil; i++ {
		d.expect(7)
		binds := make([]Bind, len(types))
		for _, long := range []bool{false, true} { // long values come last
			for i, t := range types {
				if (t.Type == Long || t.Type == LongRaw) == long {
					binds[i] = Bind{Type: t.Type, Data: d.readBind(t)}
				}
			}
		}
		runs = append(runs, binds)
	}
	return runs
}

func (d *decoder) readBind(t bindType) []byte {
	if t.Type == CLOB || t.Type == BLOB {
		return d.readLOB()
	}
	data := d.value()
	if (t.Type == Varchar || t.Type == Raw) && len(data) > t.size {
		d.err = errProtocol
	}
	if t.text() {
		return t.charset.decode(data)
	}
	return data
}

func (t Type) text() bool { return t == Varchar || t == Char || t == Long || t == CLOB }

// long reports whether values of the type are streamed, which the client asks for with a define.
func (t Type) long() bool { return t == Long || t == LongRaw || t == CLOB || t == BLOB }
