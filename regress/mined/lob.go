package mined

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/regress/model"
)

const (
	// inRowBytes is the most that a LOB keeps in its table row. Text takes two bytes a unit.
	inRowBytes = 3964
	// writeUnits is how much of a LOB or of an XML document one row carries.
	writeUnits = 1022

	declarations = "DECLARE \n loc_c CLOB; \n buf_c VARCHAR2(6162); \n loc_b BLOB; \n buf_b RAW(6162); \n" +
		" loc_nc NCLOB; \n buf_nc NVARCHAR2(6162); \n e_len NUMBER; \nBEGIN\n"
)

func outOfRow(t model.Type, value model.Value) bool {
	if t.Kind == model.KindBLOB {
		return len(value.Stored) > inRowBytes
	}
	return t.IsLOB() && len(model.NationalText(value.Stored).Stored) > inRowBytes
}

// apart reports whether a value comes in rows of its own.
func apart(t model.Type, value model.Value) bool {
	return t.Kind == model.KindXML || outOfRow(t, value)
}

// writeApart gives the rows of a whole value. One that replaces another is then trimmed to its length.
func (s *statement) writeApart(column int, replaces bool) {
	if s.kind(column).Kind == model.KindXML {
		s.xml(column)
		return
	}
	s.locator(column, false)
	length := s.write(column, false, 1, s.After[column].Stored)
	if !replaces {
		return
	}
	if s.Table.BasicFile {
		s.locator(column, false)
	}
	s.trim(column, length)
}

func (s *statement) call(column int, c model.LOBCall) {
	s.locator(column, true)
	switch c.Op {
	case model.LOBWrite:
		s.write(column, true, c.Offset, c.Data)
	case model.LOBTrim:
		s.trim(column, c.Amount)
	case model.LOBErase:
		s.block(CodeLOBErase, column, false,
			fmt.Sprintf("  e_len :=  %d;\n  dbms_lob.erase(loc_%s, e_len, %d);", c.Amount, s.suffix(column), c.Offset))
	}
}

// suffix ends the names of the PL/SQL variables for a column's type.
func (s *statement) suffix(column int) string {
	return map[model.Kind]string{model.KindCLOB: "c", model.KindNCLOB: "nc", model.KindBLOB: "b"}[s.kind(column).Kind]
}

func (s *statement) selectText(column int) string {
	return fmt.Sprintf("%s select %s into loc_%s from %s%s for update;",
		declarations, s.name(column), s.suffix(column), quoted(s.Table), where(s.conditions("", s.After)))
}

func (s *statement) locator(column int, realID bool) {
	row := s.add(CodeLocator, realID, "")
	if s.locatorSelect {
		row.Operation, row.SQL = "SEL_LOB_LOCATOR", s.selectText(column)
		row.Status, row.Info = 2, "LOB sql_redo not re-executable"
	}
}

func (s *statement) block(code, column int, realID bool, body string) {
	sql := "\n" + body + "\n"
	if !s.locatorSelect {
		sql = s.selectText(column) + "\n" + sql + "END;\n\n"
	}
	row := s.add(code, realID, sql)
	row.Status, row.Info = 2, "LOB sql_redo not re-executable"
}

// write returns how many units it wrote.
func (s *statement) write(column int, realID bool, offset int, content string) int {
	t, suffix := s.kind(column), s.suffix(column)
	units := model.Units(t, content)
	for piece := range slices.Chunk(units, writeUnits) {
		data := s.literal(column, model.LOB(t, strings.Join(piece, "")))
		s.block(CodeLOBWrite, column, realID, fmt.Sprintf(" buf_%[1]s := %[2]s; \n  dbms_lob.write(loc_%[1]s, %[3]d, %[4]d, buf_%[1]s);",
			suffix, data, len(piece), offset))
		offset += len(piece)
	}
	return len(units)
}

func (s *statement) trim(column, length int) {
	s.block(CodeLOBTrim, column, false, fmt.Sprintf("  dbms_lob.trim(loc_%s, %d);", s.suffix(column), length))
}

func (s *statement) xml(column int) {
	value := s.After[column]
	bare := s.textXML && !value.IsNull()
	add := func(code int, sql string) {
		row := s.add(code, false, sql)
		if row.Status, row.Info = 2, "XML sql_redo not re-executable"; bare {
			row.Status, row.Info = 5, "XML sql_redo needs assembly"
		}
	}
	if bare {
		add(CodeXMLBegin, "update "+quoted(s.Table)+" a set a."+s.name(column)+" = XMLType(:1) "+where(s.conditions("a.", s.After)))
	} else {
		add(CodeXMLBegin, "XML DOC BEGIN:  select "+s.name(column)+" from "+quoted(s.Table)+where(s.conditions("", s.After)))
	}
	if value.IsNull() {
		add(CodeXMLWrite, "XML_REDO := NULL")
	}
	for units := range slices.Chunk(model.Units(s.kind(column), value.Stored), writeUnits) {
		switch piece := strings.Join(units, ""); {
		case bare:
			add(CodeXMLWrite, piece)
		case s.hexXML:
			add(CodeXMLWrite, fmt.Sprintf("XML_REDO := %s:%d", hexLiteral(piece), len(piece)))
		default:
			add(CodeXMLWrite, fmt.Sprintf("XML_REDO := %s\n amount: %d", textLiteral(piece), len(piece)))
		}
	}
	add(CodeXMLEnd, "")
}
