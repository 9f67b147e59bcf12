package model_test

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/recorded"
	"github.com/redoload/redoload/regress/script"
)

func TestRecordedValuesAreReproduced(t *testing.T) {
	type sample struct {
		Type, Hex, Charset, Region string
		Value                      any
	}
	for i, c := range recorded.Lines[sample](t, "column-bytes", "values.jsonl") {
		t.Run(fmt.Sprintf("%d %s", i+1, c.Type), func(t *testing.T) {
			written, _ := c.Value.(string)
			kind := model.ParseType(c.Type)
			switch {
			case kind.Kind == model.KindOther || c.Charset != "" && c.Charset != "AL32UTF8":
				t.Skipf("the model has no encoder for %s %s", c.Type, c.Charset)
			case c.Charset != "":
				kind.Sizes = []int{len(written)}
			case strings.HasPrefix(c.Type, "TIMESTAMP"):
				kind.Sizes = []int{9}
			}
			literal := written
			if c.Region != "" {
				if _, err := model.Region(c.Region); err != nil {
					t.Skip(err)
				}
				literal = written[:len(written)-len("+00:00")] + " " + c.Region
			}
			got, err := script.Value(kind, literal)
			if stored := hex.EncodeToString([]byte(got.Stored)); err != nil || stored != c.Hex {
				t.Errorf("%s is stored as %s, want %s (%v)", written, stored, c.Hex, err)
			}
			// Floats and intervals are recorded in another notation.
			if got.Text != written && !strings.HasPrefix(c.Type, "INTERVAL") && !strings.HasPrefix(c.Type, "BINARY") {
				t.Errorf("the text is %s, want %s", got.Text, written)
			}
		})
	}
}

func TestValuesAtTheEdges(t *testing.T) {
	number := func(text string) model.Value {
		value, err := model.Number(text)
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
	id := model.RowID{Object: 72726, Block: 0x0600000E}
	for _, c := range []struct {
		value        model.Value
		stored, text string
	}{
		{model.Scaled(0, 2), "80", "0"},
		{model.Scaled(5, 1), "c033", "0.5"},
		{model.Scaled(-1200, 0), "3d5966", "-1200"},
		{number("1e-130"), "8002", "0." + strings.Repeat("0", 129) + "1"},
		{number("9.9e125"), "ff64", "99" + strings.Repeat("0", 124)},
		{number("-" + strings.Repeat("1", 40)), "2b" + strings.Repeat("5a", 20), "-" + strings.Repeat("1", 40)},
		{model.BinaryFloat(float32(math.NaN())), "ffc00000", "NaN"},
		{model.BinaryDouble(math.Inf(-1)), "000fffffffffffff", "-Infinity"},
		{model.BinaryDouble(math.Inf(1)), "fff0000000000000", "Infinity"},
		{model.Date(time.Date(-4711, 1, 1, 0, 0, 0, 0, time.UTC)), "35580101010101", "-4711-01-01T00:00:00"},
		{model.Date(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)), "64630101010101", "0000-01-01T00:00:00"},
		{model.TimestampZoned(time.Date(2021, 7, 17, 22, 0, 0, 0, time.FixedZone("", -210*60))),
			"78790712021f0100000000111e", "2021-07-17T22:00:00-03:30"},
		{model.IntervalDay(0, -10*time.Hour-20*time.Minute-30*time.Second), "8000000032281e80000000", "-P0DT10H20M30S"},
		{model.NationalText("é😀"), "00e9d83dde00", "é😀"},
		{id.Value(), "00011c160600000e0000", "AAARwWAAYAAAAAOAAA"},
		{id.UniversalValue(), "0100011c1600180000000e0000", "AAARwWAAYAAAAAOAAA"},
	} {
		if stored := hex.EncodeToString([]byte(c.value.Stored)); stored != c.stored || c.value.Text != c.text {
			t.Errorf("got %s %s, want %s %s", stored, c.value.Text, c.stored, c.text)
		}
	}
	for _, text := range []string{"", "1e", "--1", "1.2.3", "1e126", "1e-131", strings.Repeat("1", 41)} {
		if _, err := model.Number(text); err == nil {
			t.Errorf("%s was taken as a NUMBER", strconv.Quote(text))
		}
	}
}
