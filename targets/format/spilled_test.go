package format

import (
	"io"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
)

// A VARCHAR2 of over 4000 bytes is stored as a LOB is, and KeyColumn may name it.
func TestSpilledKeyIsWritten(t *testing.T) {
	m := testMap([]int{0}, change.Column{Name: "K", Type: change.Varchar, Charset: change.AL32UTF8})
	got, err := encode(testRow(m, change.Insert, nil, []change.Value{spill([]byte("long"))}))
	if err != nil || !strings.Contains(got, `"key":{"K":"long"}`) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestSpilledKeysAreToldApart(t *testing.T) {
	rows := moves([3]int{1, 0, 5}, [3]int{2, 6, 0})
	rows[0].After[0], rows[1].Before[0] = spill([]byte("5")), spill([]byte("6"))
	if got, err := keyedMessages(t.TempDir(), change.List(rows)); err != nil || !strings.Contains(got, "delete") {
		t.Errorf("got %q, %v, and want the delete too", got, err)
	}
}

func TestValueThatIsCutShortIsNotWritten(t *testing.T) {
	for _, column := range []change.Column{
		{Name: "V", Type: change.BLOB},
		{Name: "V", Type: change.CLOB, Charset: change.AL32UTF8},
		{Name: "V", Type: change.CLOB, Charset: change.AL16UTF16},
	} {
		short := change.Spilled(io.NewSectionReader(strings.NewReader("half"), 0, 8))
		if got, err := encode(testRow(testMap(nil, column), change.Insert, nil, []change.Value{short})); err == nil {
			t.Errorf("got %s", got)
		}
	}
}
