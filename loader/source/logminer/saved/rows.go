package saved

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash"
	"hash/fnv"
	"io"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/logminer"
	"github.com/redoload/redoload/loader/source/logminer/contents"
	"github.com/redoload/redoload/loader/source/logminer/saved/export"
	"github.com/redoload/redoload/loader/source/logminer/sqlredo"
)

// pieceBytes is the size at which LogMiner cuts SQL_REDO.
const pieceBytes = 4000

// row is a row of the file, with its CSF pieces joined.
type row struct {
	contents.Row
	// number counts rows from 1, and sum covers all up to this one. veiled is as cursor.Veiled says.
	number      int64
	sum, veiled uint64
	line        int
	// unterminated says that the file stops at its end, with no line break.
	unterminated bool

	container container
	// commitSCN and commitTime are the row's own where the file does not have the commit's.
	commitSCN  uint64
	commitTime time.Time

	transaction transaction
	// began is the number of the transaction's first row.
	began int64
	// undoes and extends say that the row cancels, or completes, an earlier one of its transaction.
	undoes, extends bool
}

type container struct {
	id   uint16
	name string
}

// transaction tells the rows of one from those of another. Rows without an XID
// count as one from each DDL to the next.
type transaction struct {
	container container
	xid       change.XID
	afterDDL  int64
}

type tableName struct{ owner, name string }

func (n tableName) String() string { return strings.TrimPrefix(n.owner+"."+n.name, ".") }

func (r *row) table() tableName { return tableName{r.Owner, r.Table} }

func (r *row) isDML() bool {
	return r.Code == contents.Insert || r.Code == contents.Update || r.Code == contents.Delete
}

// isTemporary reports whether the row changes a temporary table, for which LogMiner gives only a comment.
func (r *row) isTemporary() bool { return r.isDML() && bytes.HasPrefix(r.SQL, []byte("/*")) }

// isPiece reports whether the row is part of a LOB, XML or 32K value.
func (r *row) isPiece() bool {
	switch r.Code {
	case contents.SelectLOB, contents.LOBWrite, contents.LOBTrim, contents.LOBEraseOld, contents.LOBErase, contents.XMLBegin,
		contents.XMLWrite, contents.XMLEnd, contents.ExtendedBegin, contents.ExtendedWrite, contents.ExtendedEnd:
		return true
	}
	return false
}

// slot is what is known of the newest transaction in a slot of an undo segment.
type slot struct {
	xid   change.XID
	began int64
	// placeholder says that its last change has no ROWID yet.
	placeholder bool
	table       tableName
}

// rows reads a file from its start.
type rows struct {
	path   string
	reader *export.Reader
	cells  cells
	texts  *texts
	// unfinished is, after io.EOF, the line of a row that the file holds only in part, or 0.
	unfinished int

	count, lastDDL int64
	sum, veiled    hash.Hash64
	slots          map[transaction]*slot
}

func newRows(plan *grammar.Plan, file io.Reader) (*rows, error) {
	input := &plan.Input
	reader, err := export.NewReader(input.Saved.Path.Path, file)
	return &rows{
		path: input.Saved.Path.Path, reader: reader, texts: newTexts(), sum: fnv.New64a(), veiled: fnv.New64a(), slots: map[transaction]*slot{},
		cells: cells{
			converter: &sqlredo.Converter{DateFormat: input.Saved.DateFormat}, zone: cmp.Or(input.Oracle.HostZone, time.UTC),
			secrets: plan.Mapping.HasSecrets(),
		},
	}, err
}

// at puts a row's place before an error.
func at(path string, line int, err error) error { return fmt.Errorf("%s:%d: %w", path, line, err) }

// next returns the next whole row, or io.EOF.
func (s *rows) next() (*row, error) {
	r := &row{number: s.count + 1}
	if err := s.join(r); err != nil {
		return nil, err
	}
	if err := s.complete(r); err != nil && r.unterminated {
		s.unfinished = r.line
		return nil, io.EOF
	} else if err != nil {
		return nil, at(s.path, r.line, err)
	}
	s.count++
	if s.follow(r); r.Code == contents.Start || r.Code == contents.Commit || r.Code == contents.Rollback {
		r.SQL = nil
	}
	head := fmt.Appendf(nil, "%d %v %d %t %s ", r.SCN, r.XID, r.Code, r.Undo, r.RowID)
	fmt.Fprintf(s.sum, "%s%d %s", head, len(r.SQL), r.SQL)
	if s.veiled.Write(head); r.SCN == 0 { // nothing else tells such a row from another
		s.veiled.Write(r.SQL)
	}
	r.sum, r.veiled = s.sum.Sum64(), s.veiled.Sum64()
	return r, nil
}

// join reads records up to one that has CSF = 0.
func (s *rows) join(r *row) error {
	c := &s.cells
	for more, last := true, 0; more; {
		c.err = nil
		err := s.reader.Next(&c.Record)
		if errors.Is(err, io.EOF) {
			s.unfinished = cmp.Or(r.line, s.reader.Unfinished())
		}
		if err != nil {
			return err
		}
		piece := c.Cells[export.SQLRedo]
		switch {
		case r.line == 0:
			s.convert(r)
		case c.xid() != r.XID || c.address(r.number) != r.Address:
			c.err = change.Stopf("the row before has CSF = 1, but this one does not go on with it").
				WithCure("export the rows in the order in which LogMiner gives them, with no ORDER BY")
		case s.reader.TrimsSQL() && piece != "" && last < pieceBytes:
			c.err = change.Stopf("the row before has CSF = 1, and the spool does not show the blanks at its end, so a value is uncertain").
				WithCure("spool again after SET MARKUP CSV ON, or export the rows as CSV")
		}
		if err := logminer.CheckLength(len(r.SQL) + len(piece)); err != nil {
			return at(s.path, r.line, err)
		}
		r.SQL, last, more, r.unterminated = append(r.SQL, piece...), len(piece), c.flag(export.CSF), c.Unterminated
		if c.err != nil && c.Unterminated {
			s.unfinished = r.line
			return io.EOF
		} else if c.err != nil {
			return at(s.path, c.Line, c.err)
		}
	}
	return nil
}

func (s *rows) convert(r *row) {
	c := &s.cells
	segment, _, _ := strings.Cut(c.Cells[export.SegName], ",")
	r.Row = contents.Row{
		SCN: c.number(export.SCN, math.MaxUint64), Time: c.instant(export.Timestamp), Address: c.address(r.number),
		Container: uint16(c.number(export.ContainerID, math.MaxUint16)), XID: c.xid(), Undo: c.flag(export.Rollback),
		Status: int(c.number(export.Status, math.MaxInt32)), Info: c.Cells[export.Info],
		Owner: c.Cells[export.SegOwner], Table: cmp.Or(c.Cells[export.TableName], segment),
		Object: uint32(c.number(export.DataObject, math.MaxUint32)), RowID: c.Cells[export.RowID], User: c.Cells[export.Username],
	}
	r.line, r.container = c.Line, container{r.Container, c.Cells[export.ContainerName]}
	r.commitSCN = cmp.Or(c.number(export.CommitSCN, math.MaxUint64), r.SCN)
	r.commitTime = cmp.Or(c.instant(export.CommitTimestamp), r.Time)
	if r.RowID != "" && len(r.RowID) < 18 {
		c.fail(export.RowID, "which is shorter than a ROWID", "export the column whole")
	}
}

// complete takes from the statement what the file has no column for.
func (s *rows) complete(r *row) (err error) {
	c := &s.cells
	if !utf8.Valid(r.SQL) {
		return change.Stopf("SQL_REDO is not UTF-8").WithCure("export the rows as UTF-8, or convert the file with iconv")
	}
	var named bool
	if r.Code, named = c.code(); c.err != nil {
		return c.err
	}
	// Some versions label a LOB's locator row INTERNAL.
	locator := r.Code == contents.Internal && c.Cells[export.OperationCode] == "" && strings.HasPrefix(string(r.SQL), "DECLARE")
	if !named || locator {
		if r.Code, err = s.texts.code(r.SQL, c.quote); err != nil {
			return change.Stopf("SQL_REDO does not show what the row is: %w", err).WithCure("export OPERATION_CODE too")
		}
	}
	// An operation of an unknown name may have changed its table, even with no text.
	if operation := c.Cells[export.Operation]; !named && operation != "" && r.Code == contents.Internal && r.Table != "" {
		r.Code, r.Info = contents.Unsupported, "the unknown operation "+operation
	}
	if err := s.name(r); err != nil {
		return err
	}
	if r.unterminated && r.isDML() {
		_, err = s.texts.parser.Parse(r.Code, r.SQL)
	}
	return err
}

// name settles a change's table. The statement counts for more than TABLE_NAME, which a narrow column may have cut.
func (s *rows) name(r *row) error {
	var stated tableName
	if r.isDML() || r.isPiece() && r.Table == "" {
		stated = s.texts.name(r.Code, r.SQL)
	}
	if stated.name != "" && (stated.owner != "UNKNOWN" || r.Table == "") {
		r.Owner, r.Table = cmp.Or(stated.owner, r.Owner), stated.name
	}
	garbled := s.reader.TrimsSQL() && stated.name == "" && len(r.SQL) > 0 && !bytes.HasPrefix(r.SQL, []byte("Unsupported"))
	unnamed := !s.cells.Has(export.TableName) && !s.cells.Has(export.SegName)
	if r.isDML() && !r.isTemporary() && (r.Table == "" || garbled) || r.Code == contents.Unsupported && unnamed {
		return change.Stopf("the row is a change, but does not show its table").
			WithCure("export SEG_OWNER, TABLE_NAME and the whole of SQL_REDO, as CSV")
	}
	return nil
}

// follow finds a row's transaction, also where LogMiner gives only the first two parts of its id.
func (s *rows) follow(r *row) {
	if r.Code == contents.DDL {
		s.lastDDL = r.number
	}
	r.transaction = transaction{container: r.container, xid: change.XID{Segment: r.XID.Segment, Slot: r.XID.Slot}}
	known := s.slots[r.transaction]
	if known == nil || known.xid != r.XID && r.XID.Sequence != math.MaxUint32 {
		known = &slot{xid: r.XID, began: r.number}
		s.slots[r.transaction] = known
	}
	if r.transaction.xid, r.began = known.xid, known.began; r.XID == (change.XID{}) {
		r.transaction.afterDDL = s.lastDDL
	}
	r.undoes = r.Undo || r.Code == contents.Rollback
	r.extends = r.isPiece() || known.placeholder && r.Code == contents.Update
	if r.isPiece() && r.Table == "" {
		r.Owner, r.Table = known.table.owner, known.table.name
	}
	if r.isDML() || r.isPiece() {
		known.table = r.table()
		known.placeholder = strings.HasSuffix(r.RowID, "AAAAAAAAAAAA") || strings.Contains(string(r.SQL), "LOB()")
	}
}
