package mapping

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redoload/redoload/loader/change"
)

// recordPrefix starts the key of each map's record.
const recordPrefix = "map/"

// fingerprint is what must stay the same for a map's copy to stay right. It is
// stored, so the same map must give the same one in every later version.
type fingerprint struct {
	Destination string   `json:"destination"`
	Key         []string `json:"key"`
	// Columns is a hash of the columns' names and types, and of how their bytes are read.
	Columns string   `json:"columns"`
	Objects []uint32 `json:"objects,omitempty"`
	// Filter is a hash of the conditions, and Rules one of the action, the target's name and how the columns are made.
	Filter string `json:"filter,omitempty"`
	Rules  string `json:"rules,omitempty"`
	// KeyRules is a hash of the part of those that makes the key.
	KeyRules string `json:"key_rules,omitempty"`
}

func recordKey(m *change.Map) string {
	return fmt.Sprintf("%s%q.%q/%s", recordPrefix, m.Source.Owner, m.Source.Name, m.Name)
}

// Paths lists the maps that have a fingerprint among the records, by their Path.
func Paths(records map[string]json.RawMessage) (paths []string) {
	for key := range records {
		var owner, table string
		if _, err := fmt.Sscanf(key, recordPrefix+"%q.%q/", &owner, &table); err == nil {
			m := change.Map{Source: &change.Table{Owner: owner, Name: table}}
			m.Name = strings.TrimPrefix(key, recordKey(&m))
			paths = append(paths, m.Path())
		}
	}
	slices.Sort(paths)
	return paths
}

// hashOf does not depend on the order of the lines.
func hashOf(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", slices.Compact(slices.Sorted(slices.Values(lines)))))
	return hex.EncodeToString(sum[:8])
}

func fingerprintOf(r *route, destination string) fingerprint {
	m := r.m
	fp := fingerprint{
		Destination: destination, Key: []string{}, Objects: slices.Sorted(slices.Values(m.Source.Objects)),
		Filter: hashOf(r.conditions), Rules: hashOf(r.rules), KeyRules: hashOf(r.keyRules),
	}
	for _, i := range slices.Sorted(slices.Values(m.Key)) {
		fp.Key = append(fp.Key, m.Columns[i].Name)
	}
	if m.ByRowID {
		fp.Key = []string{"ROWID"}
	}
	lines := make([]byte, 0, 1<<10)
	for i := range m.Columns {
		column := &m.Columns[i]
		lines = strconv.AppendQuote(append(strconv.AppendQuote(lines, column.Name), ' '), column.Declared)
		if column.Type.IsText() {
			lines = strconv.AppendUint(append(lines, ' '), uint64(column.Charset), 10)
		} else if column.Type == change.TimestampLocal {
			lines = time.Unix(0, 0).In(cmp.Or(column.Zone, time.UTC)).AppendFormat(lines, " -07:00")
		}
		lines = append(lines, '\n')
	}
	sum := sha256.Sum256(lines)
	fp.Columns = hex.EncodeToString(sum[:8])
	return fp
}

// Difference is how the maps differ from those that a position was saved with.
type Difference struct {
	// Unsafe describes each map whose copy would be wrong if the run just went on.
	Unsafe []string
	// Edited are the maps that differ, also where their table is going to be loaded.
	Edited []*change.Map
	// Records bring the stored fingerprints up to date, and Digest goes into the position.
	Records []change.Record
	Digest  string
}

// Compare finds what has changed since the records were stored. A map that is
// gone loses its record, so that it counts as new if it returns. No change is
// unsafe for the maps that are going to be loaded.
func (m *Mapper) Compare(stored map[string]json.RawMessage, loading []*change.Table) Difference {
	var d Difference
	current, digest := map[string]bool{}, sha256.New()
	for i, each := range m.Maps {
		key := recordKey(each)
		now := fingerprintOf(m.routeOf(each), m.Destinations[i])
		value, _ := json.Marshal(now) // only strings
		current[key] = true
		_, _ = fmt.Fprintf(digest, "%s=%s\n", key, value)
		if how := now.since(stored[key]); how != "" {
			l := m.loads[each.Source.FullName()]
			if d.Edited = append(d.Edited, each); !slices.Contains(loading, each.Source) || !l.Fills(each.Name) {
				d.Unsafe = append(d.Unsafe, each.Label()+" "+how)
			}
		}
		if !bytes.Equal(value, stored[key]) {
			d.Records = append(d.Records, change.Record{Key: key, Value: value})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.pasts)) {
		key := PastPrefix + name
		value, _ := json.Marshal(m.pasts[name]) // only strings
		if current[key] = true; !bytes.Equal(value, stored[key]) {
			d.Records = append(d.Records, change.Record{Key: key, Value: value})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(stored)) {
		if (strings.HasPrefix(key, recordPrefix) || strings.HasPrefix(key, PastPrefix)) && !current[key] {
			d.Records = append(d.Records, change.Record{Key: key})
		}
	}
	d.Digest = hex.EncodeToString(digest.Sum(nil)[:8])
	return d
}

// rekeys reports whether a map now gives the same rows other values in the same key.
func (now fingerprint) rekeys(stored json.RawMessage) bool {
	var then fingerprint
	return json.Unmarshal(stored, &then) == nil && then.Destination == now.Destination && slices.Equal(then.Key, now.Key) && then.KeyRules != now.KeyRules
}

// since says how the fingerprint differs from a stored one, or returns "".
func (now fingerprint) since(stored json.RawMessage) string {
	var then fingerprint
	switch {
	case json.Unmarshal(stored, &then) != nil:
		return "is new to this loader, so the target lacks its earlier changes"
	case then.Destination != now.Destination:
		return fmt.Sprintf("now goes to %s, but its earlier changes went to %s", now.Destination, then.Destination)
	case !slices.Equal(then.Key, now.Key):
		return fmt.Sprintf("now has the key (%s), but had (%s)", strings.Join(now.Key, ", "), strings.Join(then.Key, ", "))
	case then.Columns != now.Columns:
		return "has other columns, types or character sets than before"
	case then.Filter != now.Filter:
		return "has another filter than before, so the target lacks rows or has too many"
	case then.Rules != now.Rules:
		return "has another action, target, expression or Mask_Key than before"
	}
	for _, id := range now.Objects {
		if _, known := slices.BinarySearch(then.Objects, id); !known && len(then.Objects) > 0 {
			return fmt.Sprintf("has the new object id %d, whose earlier changes the target lacks", id)
		}
	}
	return ""
}
