package saved

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/redoload/redoload/loader/source/logminer/contents"
	"github.com/redoload/redoload/loader/source/logminer/saved/export"
	"github.com/redoload/redoload/loader/source/logminer/sqlredo"
)

// texts reads what an export without the columns for it leaves to SQL_REDO.
type texts struct {
	parser sqlredo.Parser
	table  *regexp.Regexp
}

func newTexts() *texts {
	return &texts{table: regexp.MustCompile(
		`(?i)^\s*(?:insert into|update|delete from|XML DOC BEGIN:\s+select "[^"]+" from) "([^"]+)"\."([^"]+)"`)}
}

// code tells the operation from the statement.
func (t *texts) code(sql []byte, quote func(string) string) (contents.Code, error) {
	text := strings.ToLower(strings.Trim(string(sql[:min(len(sql), 40)]), "; \t\r\n"))
	switch {
	case text == "" || strings.HasPrefix(text, "select * from"):
		return contents.Internal, nil
	case strings.HasPrefix(text, "set transaction"):
		return contents.Start, nil
	case text == "commit":
		return contents.Commit, nil
	case text == "rollback":
		return contents.Rollback, nil
	case text == "unsupported":
		return contents.Unsupported, nil
	case strings.HasPrefix(text, "insert "):
		return contents.Insert, nil
	case strings.HasPrefix(text, "delete "):
		return contents.Delete, nil
	case strings.HasPrefix(text, "update ") && !strings.Contains(string(sql), "XMLType(:1)"):
		return contents.Update, nil
	case export.IsDDL(string(sql)):
		return contents.DDL, nil
	}
	statement, err := t.parser.Parse(contents.Internal, sql)
	if err != nil {
		return 0, err
	}
	switch statement.Op {
	case sqlredo.SelectLOB:
		return contents.SelectLOB, nil
	case sqlredo.LOBWrite:
		return contents.LOBWrite, nil
	case sqlredo.LOBTrim:
		return contents.LOBTrim, nil
	case sqlredo.LOBErase:
		return contents.LOBErase, nil
	case sqlredo.NoText:
		return contents.Internal, nil
	}
	return 0, fmt.Errorf("it begins with %s", quote(text))
}

// name returns the table that a statement names, if it names one.
func (t *texts) name(code contents.Code, sql []byte) tableName {
	if match := t.table.FindSubmatch(sql); match != nil {
		return tableName{string(match[1]), string(match[2])}
	}
	if statement, err := t.parser.Parse(code, sql); err == nil {
		return tableName{string(statement.Owner), string(statement.Table)}
	}
	return tableName{}
}
