package registry

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/avro"
)

// changedMeaning describes the fields whose bytes mean something else in the next schema,
// such as a decimal with another scale. An earlier schema that is not Avro has none.
func changedMeaning(earlier, next string) string {
	before, after := meanings(earlier), meanings(next)
	var changes []string
	for _, field := range slices.Sorted(maps.Keys(after)) {
		if was, both := before[field]; both && was != after[field] {
			changes = append(changes, fmt.Sprintf("%s was %s and is now %s", field, was, after[field]))
		}
	}
	return strings.Join(changes, ", ")
}

// meanings returns what the values of each RECORD.FIELD stand for.
func meanings(schema string) map[string]string {
	found := map[string]string{}
	var walk func(field string, node *avro.SchemaNode)
	walk = func(field string, node *avro.SchemaNode) {
		for i := range node.Fields {
			walk(unqualified(node.Name)+"."+node.Fields[i].Name, &node.Fields[i].Type)
		}
		for i := range node.Branches {
			walk(field, &node.Branches[i])
		}
		switch {
		case node.Items != nil:
			walk(field, node.Items)
		case node.LogicalType == "decimal":
			found[field] = fmt.Sprintf("a decimal of scale %d", node.Scale)
		case node.LogicalType != "":
			found[field] = node.LogicalType
		case node.Type == "int" || node.Type == "long" || node.Type == "float" || node.Type == "double":
			found[field] = "a plain number"
		case node.Type == "string" || node.Type == "bytes":
			found[field] = node.Type
		}
	}
	if parsed, err := avro.Parse(schema); err == nil {
		walk("", parsed.Root())
	}
	return found
}

func unqualified(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

func recordName(schema string) string {
	var record struct{ Name string }
	_ = json.Unmarshal([]byte(schema), &record) // what is no record has no name
	return unqualified(record.Name)
}

// keepBranches adds to a transaction's schema the tables that only the earlier one has. Without
// them it could not read the earlier messages. They go last, so the others keep their numbers.
func keepBranches(schema, earlier string) string {
	ours, union := branches(schema)
	if ours == nil {
		return schema
	}
	names, wider := map[string]bool{}, strings.TrimSuffix(union, "]")
	for _, branch := range ours {
		names[recordName(string(branch))] = true
	}
	theirs, _ := branches(earlier)
	for _, branch := range theirs {
		if !names[recordName(string(branch))] {
			wider += "," + string(branch)
		}
	}
	return strings.Replace(schema, union, wider+"]", 1)
}

// branches returns the members and the text of the union that a record holds an array of.
func branches(schema string) (members []json.RawMessage, union string) {
	var record struct {
		Fields []struct {
			Type struct{ Items json.RawMessage }
		}
	}
	_ = json.Unmarshal([]byte(schema), &record) // fields of other shapes are skipped
	for _, field := range record.Fields {
		if json.Unmarshal(field.Type.Items, &members) == nil {
			return members, string(field.Type.Items)
		}
	}
	return nil, ""
}
