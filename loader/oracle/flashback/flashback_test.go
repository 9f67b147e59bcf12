package flashback

import (
	"database/sql/driver"
	"fmt"
	"strings"
	"testing"
)

func TestOnlyALOBWithoutLengthIsEmpty(t *testing.T) {
	for _, test := range []struct {
		content, length driver.Value
		want            string
	}{
		{"né", "2", "true né <nil>"},
		{[]byte("ab"), "2", "true ab <nil>"},
		{nil, "0", "true  <nil>"},
		{nil, nil, "false  <nil>"},
		{nil, "2", "false  the driver gave none of a LOB that is not empty"},
	} {
		var out strings.Builder
		found, err := write(&out, test.content, test.length)
		if got := fmt.Sprintf("%t %s %v", found, out.String(), err); got != test.want {
			t.Errorf("%v of length %v: got %q", test.content, test.length, got)
		}
	}
}
