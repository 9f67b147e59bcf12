package native

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
)

func TestAFailureToSpillKeepsThePlaceWithinAUnit(t *testing.T) {
	part := mapOf("PART", "ID", "DOC")
	w := newWriter(t, part)
	w.UseSQL()
	w.commit(w.transaction(insert(part, "a", "")), w.transaction(insert(part, "b", strings.Repeat("x", 600<<10))))
	c := newConsumer(t, &w.tape, "PART")
	_, err := c.open(change.Resume)
	must(t, err)
	if got, err := c.step(1); got != "a." {
		t.Fatalf("got %q, %v", got, err)
	}

	good := c.plan.State
	c.plan.State = filepath.Join(good, "file")
	must(t, os.WriteFile(c.plan.State, nil, 0o600))
	c.wantStop("", c.plan.State)
	if got, err := c.step(1); got != "" || err == nil || !strings.Contains(err.Error(), c.plan.State) {
		t.Fatalf("a second try gave %q, %v", got, err)
	}
	c.plan.State = good
	c.want(1, false, "b.")
}
