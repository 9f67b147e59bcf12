package mapping

import (
	"fmt"
	"slices"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/encode"
)

// virtualAbsent lists the LOB and LONG columns of an Audit row that the log does not hold. No logging would bring them.
const virtualAbsent grammar.Virtual = "the LOB and LONG columns that are NULL here because the log does not hold them"

// virtual is a column that holds a fact about the change.
type virtual struct {
	column int
	kind   grammar.Virtual
}

// facts is what a mapped row does not tell of its change.
type facts struct {
	// action is the op before Audit has made an insert of it.
	action change.Op
	// sequence counts the source's changes in their transaction, from 1.
	sequence uint64
	loaded   time.Time
	absent   []byte
}

func (c *compiler) addVirtual(kind grammar.Virtual, name grammar.Name) {
	text := func(length int) change.Column {
		return change.Column{Type: change.Varchar, Declared: fmt.Sprintf("VARCHAR2(%d)", length), Length: length, Charset: change.AL32UTF8}
	}
	var column change.Column
	switch kind {
	case grammar.VirtualCommitTime, grammar.VirtualLoadTime:
		column = change.Column{Type: change.Timestamp, Declared: "TIMESTAMP(6)", Scale: 6}
	case grammar.VirtualCommitSCN, grammar.VirtualSCN:
		column = change.Column{Type: change.Number, Declared: "NUMBER(20)", Precision: 20}
	case grammar.VirtualSequence:
		column = change.Column{Type: change.Number, Declared: "NUMBER(18)", Precision: 18}
	case grammar.VirtualAction:
		column = text(len("truncate"))
	case grammar.VirtualXID:
		column = text(len("65535.65535.4294967295"))
	case grammar.VirtualDBKey:
		column = text(18)
	case grammar.VirtualID:
		column = text(255)
	case virtualAbsent:
		column = text(2000)
	case grammar.VirtualLoaderName:
		column = text(max(128, len(c.mapper.plan.Name)))
	default:
		column = text(128)
	}
	o := output{Column: column, source: -1, virtual: kind, named: name.Spot}
	_, constant := c.constant(&o)
	o.Name, o.OfChange = name.Text, !constant
	c.outputs = append(c.outputs, o)
}

func mayBeNull(kind grammar.Virtual) bool {
	return kind == grammar.VirtualXID || kind == grammar.VirtualUserName || kind == grammar.VirtualCommitTime || kind.OfClient()
}

func (c *compiler) virtualAt(kind grammar.Virtual) int {
	return slices.IndexFunc(c.outputs, func(o output) bool { return o.virtual == kind })
}

// addAudit adds the columns of an Audit row that no VirtualColumn line has given another name.
func (c *compiler) addAudit() {
	long := false
	for i := range c.outputs {
		o := &c.outputs[i]
		o.NotNull, long = false, long || o.IsLong() && o.source >= 0 && c.maker(o) == nil // a truncate's row has no values
	}
	for _, source := range c.table.Key {
		if i := c.outputOf(source); i >= 0 && c.keepsApart(&c.outputs[i], source) {
			c.route.m.Natural = append(c.route.m.Natural, i)
		}
	}
	for _, standard := range []struct {
		kind grammar.Virtual
		name string
	}{
		{grammar.VirtualID, "AUDIT_ID"}, {grammar.VirtualAction, "AUDIT_ACTION"}, {grammar.VirtualCommitSCN, "AUDIT_COMMIT_SCN"},
		{grammar.VirtualCommitTime, "AUDIT_COMMIT_TIME"}, {grammar.VirtualXID, "AUDIT_XID"}, {grammar.VirtualSequence, "AUDIT_SEQUENCE"},
		{virtualAbsent, "AUDIT_ABSENT"},
	} {
		if c.virtualAt(standard.kind) < 0 && (standard.kind != virtualAbsent || long) {
			c.addVirtual(standard.kind, grammar.Name{Text: standard.name})
		}
	}
}

// append appends the column's value for a mapped row, or nothing for NULL.
func (v virtual) append(dst []byte, row *change.Row, f *facts) []byte {
	commit := row.Commit
	switch v.kind {
	case grammar.VirtualAction:
		return append(dst, f.action.String()...)
	case grammar.VirtualCommitSCN:
		return encode.Uint(dst, commit.SCN)
	case grammar.VirtualSCN:
		return encode.Uint(dst, row.SCN)
	case grammar.VirtualSequence:
		return encode.Uint(dst, f.sequence)
	case grammar.VirtualCommitTime:
		return appendTime(dst, commit.Time)
	case grammar.VirtualLoadTime:
		return appendTime(dst, f.loaded)
	case grammar.VirtualXID:
		if commit.XID != (change.XID{}) {
			return commit.XID.Append(dst)
		}
	case grammar.VirtualDBKey:
		if row.RowID.Known() {
			return row.RowID.Append(dst)
		}
	case grammar.VirtualUserName:
		return append(dst, commit.User...)
	case grammar.VirtualClientID, grammar.VirtualOSUser, grammar.VirtualMachine, grammar.VirtualProgram:
		return append(dst, clientFact(commit.Client, v.kind)...)
	case grammar.VirtualID:
		return row.AppendID(dst, row.Op)
	case virtualAbsent:
		return append(dst, f.absent...)
	}
	return dst
}

func clientFact(client *change.Client, kind grammar.Virtual) string {
	switch {
	case client == nil:
		return ""
	case kind == grammar.VirtualClientID:
		return client.ID
	case kind == grammar.VirtualOSUser:
		return client.OSUser
	case kind == grammar.VirtualMachine:
		return client.Machine
	}
	return client.Program
}

func appendTime(dst []byte, t time.Time) []byte {
	if t.IsZero() {
		return dst
	}
	return encode.Timestamp(dst, t.UTC().Truncate(time.Microsecond))
}
