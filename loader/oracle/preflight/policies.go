package preflight

import (
	"context"
	"fmt"
	"slices"

	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/session"
)

// warnOfPolicies names the tables of which a query may show less than the redo does, with no
// error. It only warns, as a policy's function may well let this user see all.
func (c *checker) warnOfPolicies(ctx context.Context, tables []*catalog.Definition) error {
	held, err := privileges(ctx, c.tables)
	if err != nil {
		return err
	}
	for _, kind := range []struct{ name, exemption, from, harm string }{
		{"row-level", "EXEMPT ACCESS POLICY", "all_policies WHERE enable = 'YES' AND sel = 'YES'", "would miss the rows that it hides"},
		{"redaction", "EXEMPT REDACTION POLICY", "redaction_policies WHERE enable = 'YES'", "would take redacted values for the real ones"},
	} {
		if held[kind.exemption] {
			continue
		}
		const noView = 942 // redaction came with 11.2.0.4, and its view needs a grant
		rows, err := query(ctx, c.tables, "SELECT object_owner, object_name, policy_name FROM "+kind.from+" ORDER BY 1, 2, 3")
		if err != nil && session.Code(err) != noView {
			return err
		}
		rows = slices.DeleteFunc(rows, func(row []string) bool {
			return !slices.ContainsFunc(tables, func(t *catalog.Definition) bool { return t.Owner == row[0] && t.Name == row[1] })
		})
		if len(rows) == 0 {
			continue
		}
		what := fmt.Sprintf("%s.%s has the %s policy %s", rows[0][0], rows[0][1], kind.name, rows[0][2])
		if len(rows) > 1 {
			what += fmt.Sprintf(", and the selected tables have %d more", len(rows)-1)
		}
		c.warn(what, "if it applies to "+c.site.user+", a load or a comparison "+kind.harm, c.site.inRoot(c.site.grant(kind.exemption))...)
	}
	return nil
}
