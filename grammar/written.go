package grammar

import (
	"slices"
	"strings"
)

// tableLines returns Plan.TableLines.
func (d *draft) tableLines() (spots []Spot) {
	shaping := slices.Concat(tableDirectives(), mapDirectives())
	for _, l := range d.lines {
		if l.directive == nil || l.directive.keywords == maskKey {
			continue
		}
		if slices.ContainsFunc(shaping, func(each directive) bool { return each.keywords == l.directive.keywords }) {
			var fields []string
			for _, v := range l.values {
				fields = append(fields, written(v))
			}
			spots = append(spots, Spot{At: l.place(), Line: strings.Join(fields, "~")})
		}
	}
	return spots
}
