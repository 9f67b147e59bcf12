package maps

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// The sources hand over other bytes for one value: they differ in character sets, sizes and zones.
func TestExpressionsGiveTheSameFromEverySource(t *testing.T) {
	const sql = `
		CREATE TABLE shop.part (id NUMBER(5) PRIMARY KEY, big NUMBER, rough NUMBER(5,-2), f BINARY_FLOAT, d BINARY_DOUBLE,
			code CHAR(4), word VARCHAR2(9), fixed NCHAR(6), day DATE, at TIMESTAMP(9), zoned TIMESTAMP WITH TIME ZONE,
			here TIMESTAMP WITH LOCAL TIME ZONE, wait INTERVAL DAY TO SECOND, bytes RAW(8));
		INSERT INTO shop.part VALUES (1, 99999999999999999999999999999999999999, 1200, 0.1, 12345678,
			'ab', 'Größe', N'Größe', DATE '2026-07-01', TIMESTAMP '2026-07-01 00:00:00', TIMESTAMP '2026-07-01 12:00:00 Europe/Berlin',
			TIMESTAMP '2026-07-01 13:00:00 +03:00', INTERVAL '2 12:00:00.5' DAY TO SECOND, HEXTORAW('00FF'));
		COMMIT;`
	results := [][2]string{
		{"BIG + 1 || '/' || ROUGH / 8", `"100000000000000000000000000000000000000/150"`},
		{"F = 0.1 AND MASK_HASH(D) = MASK_HASH(12345678)", "true"},
		{"NULLIF(CODE, ' ') = 'ab' AND FIXED = 'Größe' AND FIXED <> WORD", "true"},
		{"LENGTH(CODE) || LENGTH(FIXED) || UPPER(SUBSTR(FIXED, 3, 1))", `"46Ö"`},
		{"MASK_HASH(FIXED) = MASK_HASH(WORD) AND MASK_HASH(DAY) = MASK_HASH(AT)", "true"},
		{"AT IN (DAY) AND ZONED = HERE AND MASK_HASH(ZONED) = MASK_HASH(HERE)", "true"},
		{"ZONED + INTERVAL '6' MONTH", `"2027-01-01T12:00:00+02:00"`},
		{"AT + WAIT", `"2026-07-03T12:00:00.5"`},
		{"BYTES || q'[ it's ]' || ${REDOLOAD_NO_ZIP:-00501}", `"00FF it's 00501"`},
	}
	lines := []string{toFile, "Mask_Key~0123456789abcdef0123456789abcdef"}
	for i, result := range results {
		lines = append(lines, fmt.Sprintf("MapResult~PART~r%d~%s", i, result[0]))
	}
	loaded := func(t *testing.T, sql string, lines ...string) *load {
		t.Helper()
		l := fromDatabase(t, sql, lines...)
		l.playAll()
		return l
	}
	eachSource(t, "redo saved live xstream loaded", func(t *testing.T, name string, from opener) {
		if name == "loaded" {
			from = loaded
		}
		l := from(t, sql, lines...)
		l.run(0)
		message := l.messages()[0]
		var after map[string]json.RawMessage
		l.Must(json.Unmarshal(message.After, &after))
		if (message.Op == "read") != (name == "loaded") {
			t.Errorf("the op is %s", message.Op)
		}
		for i, result := range results {
			if got := string(after[fmt.Sprint("r", i)]); got != result[1] {
				t.Errorf("%s: got %s, want %s", result[0], got, result[1])
			}
		}
	})
}

func TestAComparisonWithNullIsNoted(t *testing.T) {
	t.Parallel()
	l := fromRedo(t, bins+"INSERT INTO shop.bin VALUES (1); COMMIT;", toFile,
		"Filter~SHOP.BIN~ID <> '${REDOLOAD_NO_BIN:-}'", "MapFilter~BIN~ID NOT IN (2, NULL)", "MapResult~BIN~N~ID IN (1, NULL) OR ID || '' IS NULL")
	const note = "a comparison with NULL never holds"
	result := l.Run("check", "load.ini")
	result.Want(t, 0)
	if shown := result.Stdout + result.Stderr; strings.Count(shown, note) != 2 || !strings.Contains(shown, "load.ini:3:15") {
		t.Errorf("want a note on each filter:\n%s", shown)
	}
	l.Run("run", "load.ini").Want(t, 0, note)
}
