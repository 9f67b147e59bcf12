package sqldb

import (
	"testing"

	"github.com/redoload/redoload/loader/change"
)

func TestTextFromAnotherCharacterSetGetsRoomForItsUTF8(t *testing.T) {
	own := change.Column{Type: change.Varchar, Declared: "VARCHAR2(5)", Length: 5, Charset: change.AL32UTF8}
	recoded, both := own, own
	recoded.Recoded = true
	widen(&both, &recoded)
	facts := oracleFacts{text: newOracleCharset(change.AL32UTF8)}
	for _, c := range []struct {
		column       change.Column
		value, typed string
	}{{own, "abcde", "VARCHAR2(5 BYTE)"}, {recoded, "€€€€€", "VARCHAR2(5 CHAR)"}, {both, "€€€€€", "VARCHAR2(5 CHAR)"}} {
		if bytes, typed := longest(&c.column, inBytes), facts.textType(&c.column, false); bytes < int64(len(c.value)) || typed != c.typed {
			t.Errorf("%+v takes %d bytes, and in Oracle %s", c.column, bytes, typed)
		}
	}
}
