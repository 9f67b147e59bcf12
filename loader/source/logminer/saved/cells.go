package saved

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/logminer/contents"
	"github.com/redoload/redoload/loader/source/logminer/saved/export"
	"github.com/redoload/redoload/loader/source/logminer/sqlredo"
)

// cells reads a record's values, and keeps the first that is wrong.
type cells struct {
	export.Record
	err *change.Error

	converter *sqlredo.Converter
	zone      *time.Location
	// secrets says that the control file hides columns.
	secrets bool
}

// quote is for a text that is not what it should be. It may then be any part of a statement.
func (c *cells) quote(text string) string {
	if c.secrets {
		return "a text that may hold a hidden value"
	}
	return strconv.Quote(text)
}

func (c *cells) fail(column export.Column, problem, cure string) {
	if c.err == nil {
		c.err = change.Stopf("%s is %s, %s", column, c.quote(c.Cells[column]), problem).WithCure("%s", cure)
	}
}

// number reads a whole number, which may have group marks or a fraction of zeros. NULL is 0.
func (c *cells) number(column export.Column, most uint64) uint64 {
	text := c.Cells[column]
	if text == "" {
		return 0
	}
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		n, err = strconv.ParseUint(withoutMarks(text), 10, 64)
	}
	switch {
	case err == nil && n <= most:
	case strings.Contains(strings.ToUpper(text), "E+") || strings.HasPrefix(text, "#"):
		c.fail(column, "which has lost digits", "export again without passing through a spreadsheet; in SQL*Plus, first SET NUMWIDTH 20")
	default:
		c.fail(column, fmt.Sprintf("which is not a whole number from 0 to %d", most), "export the column as Oracle gives it")
	}
	return n
}

// withoutMarks returns the digits of a whole number in any NLS spelling, or "".
func withoutMarks(text string) string {
	if i := strings.LastIndexAny(text, ".,"); i > 0 && strings.Trim(text[i+1:], "0") == "" {
		// Three zeros are a group, unless they cannot be one.
		if whole := text[:i]; len(text)-i != 4 || whole == "0" || ungrouped(text) == "" {
			text = whole
		}
	}
	return ungrouped(text)
}

func ungrouped(text string) string {
	i := strings.IndexAny(text, ".,' \u00a0\u202f\u2019")
	if i < 0 {
		return text
	}
	groups := strings.Split(text, string([]rune(text[i:])[0]))
	for n, group := range groups {
		if n > 0 && len(group) != 3 || group == "" || len(group) > 3 {
			return ""
		}
	}
	return strings.Join(groups, "")
}

func (c *cells) flag(column export.Column) bool { return c.number(column, 1) == 1 }

// instant reads a time of the host's clock. NULL is the zero time.
func (c *cells) instant(column export.Column) time.Time {
	text := c.Cells[column]
	if text == "" {
		return time.Time{}
	}
	if zoned, err := time.Parse(time.RFC3339, text); err == nil {
		return zoned.UTC()
	}
	wall, err := c.converter.Clock(text)
	if err != nil && c.err == nil {
		c.err = change.Stopf("%s is %s: %w", column, c.quote(text), err)
	}
	return time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), c.zone).UTC()
}

func (c *cells) xid() (xid change.XID) {
	parts := c.Cells[export.XIDUSN] != "" && c.Cells[export.XIDSLT] != "" && c.Cells[export.XIDSQN] != ""
	text := c.Cells[export.XID]
	switch {
	case parts:
		return change.XID{
			Segment:  uint16(c.number(export.XIDUSN, math.MaxUint16)),
			Slot:     uint16(c.number(export.XIDSLT, math.MaxUint16)),
			Sequence: uint32(c.number(export.XIDSQN, math.MaxUint32)),
		}
	case text == "" || strings.Contains(text, ".") && xid.UnmarshalText([]byte(text)) == nil:
		return xid
	}
	raw, err := hex.DecodeString(strings.TrimPrefix(strings.ToLower(text), "0x"))
	if err != nil || len(raw) != 8 {
		c.fail(export.XID, "which is not 16 hexadecimal digits", "export XIDUSN, XIDSLT and XIDSQN too")
		return xid
	}
	// The bytes are in the order of the database's host. Slots are numbered below 256, which shows it.
	var order binary.ByteOrder = binary.LittleEndian
	if raw[3] > raw[2] || raw[3] == raw[2] && raw[1] > raw[0] {
		order = binary.BigEndian
	}
	return change.XID{Segment: order.Uint16(raw), Slot: order.Uint16(raw[2:]), Sequence: order.Uint32(raw[4:])}
}

// address falls back on the row's number, which is as stable and as unique. An RS_ID of zeros is none.
func (c *cells) address(number int64) change.Address {
	a := change.Address{Thread: uint16(c.number(export.Thread, math.MaxUint16))}
	if strings.Trim(c.Cells[export.RSID], "0xX. ") == "" || c.Cells[export.SSN] == "" {
		a.Block, a.Index = uint32(number), uint32(number>>32)
		return a
	}
	var parts [3]uint64
	fields := strings.Split(strings.TrimPrefix(strings.ToLower(c.Cells[export.RSID]), "0x"), ".")
	ok := len(fields) == len(parts)
	for i := 0; ok && i < len(parts); i++ {
		var err error
		parts[i], err = strconv.ParseUint(fields[i], 16, [...]int{32, 32, 16}[i])
		ok = err == nil
	}
	if !ok {
		c.fail(export.RSID, "which is not an address such as 0x00002a.000001b5.0010", "export the column as Oracle gives it")
	}
	a.Sequence, a.Block, a.Offset, a.Index = uint32(parts[0]), uint32(parts[1]), uint16(parts[2]), uint32(c.number(export.SSN, math.MaxUint32))
	return a
}

// code returns the operation, if a column names it.
func (c *cells) code() (code contents.Code, named bool) {
	if c.Cells[export.OperationCode] != "" {
		return contents.Code(c.number(export.OperationCode, math.MaxUint8)), true
	}
	switch strings.ReplaceAll(strings.ToUpper(c.Cells[export.Operation]), " ", "_") {
	case "INSERT", "DIRECT_INSERT":
		return contents.Insert, true
	case "DELETE":
		return contents.Delete, true
	case "UPDATE":
		return contents.Update, true
	case "DDL":
		return contents.DDL, true
	case "START":
		return contents.Start, true
	case "COMMIT":
		return contents.Commit, true
	case "ROLLBACK":
		return contents.Rollback, true
	case "SEL_LOB_LOCATOR", "SELECT_LOB_LOCATOR":
		return contents.SelectLOB, true
	case "LOB_WRITE":
		return contents.LOBWrite, true
	case "LOB_TRIM":
		return contents.LOBTrim, true
	case "LOB_ERASE":
		return contents.LOBErase, true
	case "MISSING_SCN":
		return contents.MissingSCN, true
	case "XML_DOC_BEGIN":
		return contents.XMLBegin, true
	case "XML_DOC_WRITE":
		return contents.XMLWrite, true
	case "XML_DOC_END":
		return contents.XMLEnd, true
	case "32K_BEGIN":
		return contents.ExtendedBegin, true
	case "32K_WRITE":
		return contents.ExtendedWrite, true
	case "32K_END":
		return contents.ExtendedEnd, true
	case "UNSUPPORTED":
		return contents.Unsupported, true
	case "INTERNAL", "SELECT_FOR_UPDATE", "SAVEPOINT", "DPI_SAVEPOINT", "REPLICATION_MARKER":
		return contents.Internal, true
	}
	return contents.Internal, false
}
