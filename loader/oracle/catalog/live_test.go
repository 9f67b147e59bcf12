package catalog

import (
	"encoding/json"
	"testing"
)

// Every later release must read the sample.
func TestOnlyAnEditOfTheSelectionAddsTables(t *testing.T) {
	stored := map[string]json.RawMessage{"key": json.RawMessage(`{"tables":[["SHOP","P*"]],"excludes":[["SHOP","PIN"]]}`)}
	if got := SelectionRecords("key", selection("SHOP.P* -SHOP.PIN"), stored); got != nil {
		t.Fatalf("the same selection is stored as %s", got[0].Value)
	}
	c := shop()
	if err := c.AddNewlySelected("key", stored, func() ([]*Definition, uint64, error) {
		return []*Definition{define("PIN", partColumns, 8), define("PLATE", partColumns, 9)}, 200, nil
	}); err != nil {
		t.Fatal(err)
	}
	if pin := c.Named("SHOP", "PIN", 0); pin == nil || pin.Since != 200 || c.Named("SHOP", "PLATE", 0) != nil {
		t.Errorf("the catalog has %v", c.Tables())
	}
}
