package redolog

import (
	"cmp"
	"errors"
	"slices"

	"golang.org/x/text/encoding/charmap"

	"github.com/redoload/redoload/regress/model"
)

// LOBStorage is how LOB columns are declared. The table says whether they are BasicFiles.
type LOBStorage uint8

// The kinds of storage.
const (
	// LOBInRow keeps short values in the row.
	LOBInRow LOBStorage = iota
	// LOBOutOfRow is DISABLE STORAGE IN ROW.
	LOBOutOfRow
	// LOBNoLogging leaves the pages out of the redo.
	LOBNoLogging
	// LOBCompressed is a SecureFile with COMPRESS.
	LOBCompressed
)

// inRowBytes is the most that a LOB keeps in its row.
const inRowBytes = 3964

// lobs is what the writer knows of the LOBs in the rows.
type lobs struct {
	stored map[lobPlace]storedLOB
	// ids and blocks count those that have been given out.
	ids, blocks uint32
}

type lobPlace struct {
	container uint16
	row       model.RowID
	column    string
}

// storedLOB is one version of a LOB.
type storedLOB struct {
	table   *model.Table
	column  int
	id      string
	version uint32
	// data is the content as pages hold it, and blocks has a block for each page unless the row holds it.
	data   string
	blocks []uint32
	// list is the block that lists a SecureFile's extents, if the locator does not.
	list uint32
}

// isContent is false for NULL, and for storage bytes that a test gives as they are.
func isContent(t *model.Table, row []model.Value, i int) bool {
	kind := &t.Columns[i].Type
	return row != nil && (kind.IsLOB() || kind.Kind == model.KindXML) && (row[i].Empty || row[i].Text != "")
}

func isUnlogged(t model.Type) bool { return t.IsLong() || t.IsLOB() || t.Kind == model.KindXML }

func hasLOB(e model.Event) bool {
	for i := range e.Table.Columns {
		if isContent(e.Table, e.Before, i) || isContent(e.Table, e.After, i) {
			return true
		}
	}
	return false
}

// lobStatement logs what one event does to a row that has LOBs.
type lobStatement struct {
	*Writer
	tx   *transaction
	form Form
	// event has locators for values. Its Before is the row as it has been logged so far.
	event model.Event
	// marked says that calls have their markers.
	marked bool
	err    error
}

// lobChanges logs each event as changes of locators, with the pages before, between or after them.
func (w *Writer) lobChanges(tx *transaction, form Form, batch []model.Event) error {
	if tx.inMemory {
		return errors.New("in-memory undo takes no LOBs")
	}
	if w.lobs.stored == nil {
		w.lobs.stored = map[lobPlace]storedLOB{}
	}
	for _, e := range batch {
		w.resume(tx)
		w.finishLOBs(tx)
		s := &lobStatement{Writer: w, tx: tx, form: form, event: e, marked: !w.variant() || e.LOB != nil}
		first := len(tx.pieces)
		if s.log(&e); s.err != nil {
			return s.err
		}
		for i := first; i < len(tx.pieces); i++ {
			tx.pieces[i].changes = 0
		}
		tx.pieces[first].changes = 1
	}
	return nil
}

// finishLOBs writes the pages that a transaction's last statement still owes.
func (w *Writer) finishLOBs(tx *transaction) {
	if tx != nil && tx.owed != nil {
		owed := tx.owed
		tx.owed = nil
		owed()
	}
}

func (s *lobStatement) place(column int) lobPlace {
	return lobPlace{s.Container, s.event.RowID, s.event.Table.Columns[column].Name}
}

// locate puts the row's locators into the event, and returns its LOBs.
func (s *lobStatement) locate(e *model.Event) []storedLOB {
	old := make([]storedLOB, len(e.Table.Columns))
	s.event.Before, s.event.After, s.event.LOB = slices.Clone(e.Before), slices.Clone(e.After), nil
	for i := range old {
		if !isContent(e.Table, e.Before, i) {
			continue
		}
		if old[i] = s.lobs.stored[s.place(i)]; old[i].id == "" { // the row is older than the logs
			old[i] = s.store(storedLOB{table: e.Table, column: i}, e.Before[i], false)
		}
		old[i].table, old[i].column = e.Table, i
		if s.event.Before[i] = s.locator(old[i]); e.After != nil && !slices.Contains(e.Set, i) {
			s.event.After[i] = s.event.Before[i]
		}
	}
	return old
}

// The orders in which a statement logs a row and its pages.
const (
	emptyFirst = iota
	pagesFirst
	pagesLast
)

func (s *lobStatement) log(e *model.Event) {
	old, order := s.locate(e), emptyFirst
	if s.Variants && e.LOB == nil {
		order = s.dice.IntN(3)
	}
	s.tx.pieces = append(s.tx.pieces, piece{takeBack: func() {
		for i, l := range old {
			s.lobs.stored[s.place(i)] = l
		}
	}})
	var long []storedLOB
	for i, l := range old {
		if !isContent(e.Table, e.After, i) || e.Op != model.Insert && !slices.Contains(e.Set, i) {
			continue
		}
		// A new value may take over the id of the one before it.
		if e.LOB == nil && (l.data == "" || order != emptyFirst || !s.marked || s.indexed(l) || s.chance(0.3)) {
			l = storedLOB{table: e.Table, column: i}
		}
		l = s.store(l, e.After[i], e.LOB != nil)
		if s.lobs.stored[s.place(i)], s.event.After[i] = l, s.locator(l); len(l.blocks) > 0 || e.LOB != nil {
			long = append(long, l)
		}
	}
	pages := func() {
		for _, l := range long {
			s.call(l, nil, func() { s.write(l, storedLOB{}, 0, len(l.blocks)) })
		}
	}
	switch {
	case e.LOB != nil:
		l := long[0]
		s.call(l, e.LOB, func() {
			s.write(l, old[l.column], 0, len(l.blocks))
			s.update(l)
		})
	case order == pagesFirst:
		pages()
		s.row()
	case order == pagesLast:
		s.row()
		s.tx.owed = pages
	default:
		s.inSteps(long, old)
	}
}

// inSteps stores empty locators, and updates each as its pages are written.
func (s *lobStatement) inSteps(long, old []storedLOB) {
	e := &s.event
	if e.Op != model.Update || len(e.Set) != 1 || len(long) != 1 || long[0].id != old[long[0].column].id {
		for _, l := range long {
			e.After[l.column] = s.locator(s.cut(l, 0))
		}
		s.row()
	}
	for _, l := range long {
		s.call(l, nil, func() {
			if old[l.column].id == l.id {
				s.unlist(old[l.column])
			}
			half := 0
			if s.marked && l.list == 0 && s.variant() {
				if half = len(l.blocks) / 2; half > 0 {
					s.write(s.cut(l, half), storedLOB{}, 0, half)
					s.update(s.cut(l, half))
				}
			}
			s.write(l, s.cut(l, half), half, len(l.blocks))
			s.update(l)
		})
	}
}

// row logs the event, and makes it an update that changes nothing yet.
func (s *lobStatement) row() {
	e := &s.event
	s.err = cmp.Or(s.err, s.change(s.tx, s.form, []model.Event{*e}))
	s.resume(s.tx)
	e.Op, e.Before, e.Moves, s.form = model.Update, e.After, false, Ordinary
}

// update logs a LOB's new locator, if it has one.
func (s *lobStatement) update(l storedLOB) {
	if e, locator := &s.event, s.locator(l); locator != e.Before[l.column] {
		e.After, e.Set = slices.Clone(e.Before), []int{l.column}
		e.After[l.column] = locator
		s.row()
	}
}

// cut returns a LOB as it is when so many pages have been written.
func (w *Writer) cut(l storedLOB, pages int) storedLOB {
	l.data, l.blocks, l.list = l.data[:min(pages*l.pageSize(), len(l.data))], l.blocks[:pages], 0
	l.version--
	return l
}

// store returns a LOB's next version. With keep, the pages that stay the same keep their blocks.
func (w *Writer) store(old storedLOB, value model.Value, keep bool) storedLOB {
	l := storedLOB{table: old.table, column: old.column, id: old.id, version: old.version + 2, data: value.Stored}
	if w.narrow(l) {
		var err error
		l.data, err = charmap.Windows1252.NewEncoder().String(l.data)
		w.stream.fail(err)
	} else if l.kind() != model.KindBLOB {
		l.data = model.NationalText(l.data).Stored
	}
	if l.id == "" {
		w.lobs.ids++
		l.id = "\x00\x00\x00\x01" + bigEndian(2, int(w.Thread)) + bigEndian(4, int(w.Sequence<<20+w.lobs.ids))
	}
	if w.LOBs != LOBOutOfRow && len(w.packed(l)) <= inRowBytes {
		return l
	}
	for i := 0; i*l.pageSize() < len(l.data); i++ {
		if keep && i < len(old.blocks) && old.page(i) == l.page(i) {
			l.blocks = append(l.blocks, old.blocks[i])
		} else {
			l.blocks = append(l.blocks, w.newBlock())
		}
	}
	if !l.table.BasicFile && len(l.blocks) > 0 && (len(l.extents()) > 12 || w.variant()) {
		l.list = w.newBlock()
		w.lobs.blocks++ // for the block that continues the list
	}
	return l
}

func (w *Writer) newBlock() uint32 {
	if w.lobs.blocks++; w.variant() {
		w.lobs.blocks += 3
	}
	return 12<<22 + w.lobs.blocks
}
