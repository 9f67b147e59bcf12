package registryrig

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/avro"
)

// incompatibilities lists why a reader cannot read a writer's data, by the rules of Avro's
// specification. Like Confluent's check, it ignores logical types. It takes no recursive schema.
func incompatibilities(reader, writer *avro.SchemaNode, path string) (found []string) {
	flaw := func(kind, text string, args ...any) []string {
		return []string{fmt.Sprintf("{errorType:'%s', description:'%s at path '%s''}", kind, fmt.Sprintf(text, args...), path)}
	}
	short := func(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
	promotions := map[string][]string{
		"int": {"long", "float", "double"}, "long": {"float", "double"}, "float": {"double"}, "string": {"bytes"}, "bytes": {"string"},
	}
	switch {
	case writer.Type == "union":
		for i := range writer.Branches {
			found = append(found, incompatibilities(reader, &writer.Branches[i], path)...)
		}
	case reader.Type == "union":
		for i := range reader.Branches {
			if incompatibilities(&reader.Branches[i], writer, path) == nil {
				return nil
			}
		}
		return flaw("MISSING_UNION_BRANCH", "The new schema is missing a type inside a union field: %s", strings.ToUpper(writer.Type))
	case reader.Type != writer.Type:
		if !slices.Contains(promotions[writer.Type], reader.Type) {
			return flaw("TYPE_MISMATCH", "The type %s of the new schema does not match %s", reader.Type, writer.Type)
		}
	case short(reader.Name) != short(writer.Name) &&
		!slices.ContainsFunc(reader.Aliases, func(alias string) bool { return short(alias) == short(writer.Name) }):
		return flaw("NAME_MISMATCH", "The name of the schema has changed from %s", writer.Name)
	case reader.Size != writer.Size:
		return flaw("FIXED_SIZE_MISMATCH", "The size of the fixed type has changed")
	case !reader.HasEnumDefault && slices.ContainsFunc(writer.Symbols, func(s string) bool { return !slices.Contains(reader.Symbols, s) }):
		return flaw("MISSING_ENUM_SYMBOLS", "The new schema is missing enum symbols")
	case reader.Items != nil:
		return incompatibilities(reader.Items, writer.Items, path+"/items")
	case reader.Values != nil:
		return incompatibilities(reader.Values, writer.Values, path+"/values")
	default:
		for i, field := range reader.Fields {
			at := slices.IndexFunc(writer.Fields, func(f avro.SchemaField) bool {
				return f.Name == field.Name || slices.Contains(field.Aliases, f.Name)
			})
			if at >= 0 {
				found = append(found, incompatibilities(&field.Type, &writer.Fields[at].Type, fmt.Sprintf("%s/fields/%d/type", path, i))...)
			} else if !field.HasDefault {
				found = append(found, flaw("READER_FIELD_MISSING_DEFAULT_VALUE", "The field '%s' has no default value", field.Name)...)
			}
		}
	}
	return found
}
