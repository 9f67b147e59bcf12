package sqldb

import (
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

func TestLoginAfterASemicolonIsRefusedUnseen(t *testing.T) {
	for address, dialect := range map[string]string{
		"jdbc:postgresql://h/db;user=u;password=s3cr3t": "postgres",
		"postgres://h/db?user=u;password=s3cr3t":        "postgres",
		"mysql://u@h/db;PWD=s3cr3t":                     "mysql",
		"oracle://u:p@h/svc;password=s3cr3t":            "oracle",
	} {
		_, err := newDialect(&grammar.Plan{Output: grammar.Output{SQL: grammar.SQL{Dialect: dialect, Address: address}}})
		if change.KindOf(err) != change.Misconfigured || strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%s gives %v", address, err)
		}
	}
}
