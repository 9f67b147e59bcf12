package ddl_test

import (
	"testing"

	"github.com/redoload/redoload/loader/oracle/ddl"
)

func TestWithoutValues(t *testing.T) {
	for sql, want := range map[string]string{
		"alter table t1 add (a number(10,2) default -1.5e3,\n \"b'2\" varchar2(9 char))": "alter table t1 add (a number(10,2) default -?,\n \"b'2\" varchar2(9 char))",
		"CHECK (a IN (7, 'it''s', N'x', q'[it's]')) -- 7\nENABLE":                        "CHECK (a IN (?, ?, ?, ?)) ENABLE",
		"c TIMESTAMP(3) DEFAULT TIMESTAMP '2026-01-01' /* 7 */":                          "c TIMESTAMP(3) DEFAULT TIMESTAMP ?",
		"(\"a\nb\" CHAR DEFAULT 'x', \"c\" DATE)":                                        "(\"a\nb\" CHAR DEFAULT ?, \"c\" DATE)",
		"DEFAULT TO_NUMBER(7) || 'cut sho":                                               "DEFAULT TO_NUMBER(?) || ?",
	} {
		if got := ddl.WithoutValues(sql); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
