package grammar

import "testing"

func TestSQLCommentEndsWithItsLine(t *testing.T) {
	inFolder(t)
	plan := mustLoad(t, "Filter~HR.EMP~A = 1 -- don't stop \\\n  AND /* it's */ B = ${RL_WORD} \\\n  AND C = '--x \\\n y'"+toFile)
	if got, want := plan.Mapping.Filters[0].Condition.Tree.String(), "A = 1 AND B = 'orders' AND C = '--x y'"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
