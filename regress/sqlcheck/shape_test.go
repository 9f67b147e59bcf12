package sqlcheck

import (
	"slices"
	"testing"
)

func TestShapes(t *testing.T) {
	for statement, want := range map[string]string{
		`INSERT INTO "a, (" ("b", "c", "d", "e") VALUES (:1, F(:2), :3, F(:4), :5, :16)`: `INSERT INTO "N" ("N", "N", "N") VALUES (:1, F(:1), :1, :1)`,
		`DELETE FROM "t" WHERE "a" = :1 AND "b" = :2 AND "c" = :3 AND "d" IS NULL`:       `DELETE FROM "N" WHERE "N" = :1 AND "N" = :1 AND "N" IS NULL`,
		`SELECT 'a, "b", :2, :2, c', NUMBER(12,3), X2`:                                   `SELECT 'a, "b", :2, :2, c', NUMBER(12,3), X2`,
		// What is wrong stays wrong.
		`F("a", "b", "c",, "d",)`:         `F("N", "N",,)`,
		`F("", "a""b", "c)`:               `F("", "N""N", "c)`,
		`F(:1)) G((:2`:                    `F(:1)) G((:1`,
		`SELECT a, b FROM c, b FROM c, d`: `SELECT a, b FROM c, b FROM c, d`,
	} {
		if got := Shapes([]string{statement}); !slices.Equal(got, []string{want}) {
			t.Errorf("%s\n got %q\nwant %s", statement, got, want)
		}
	}
	got := Shapes([]string{`F("a", "b", "c")`, `G("a")`, `F("d", "e", "f", "g")`, `F("a")`})
	if want := []string{`F("N")`, `G("N")`, `F("N", "N", "N")`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
