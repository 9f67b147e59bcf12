package grammar

import (
	"fmt"
	"strings"
)

// Reference returns the manual's tables of directives, in Markdown.
func Reference() string {
	var b strings.Builder
	for _, s := range language() {
		fmt.Fprintf(&b, "### %s\n\n| directive | meaning | default |\n| --- | --- | --- |\n", s.title)
		for _, d := range s.directives {
			fmt.Fprintf(&b, "| `%s` | %s | %s |\n", strings.ReplaceAll(d.form(), "|", `\|`), d.description(), d.defaults())
		}
		b.WriteString("\n")
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func codeList(words []string) string { return "`" + strings.Join(words, "`, `") + "`" }

func (d *directive) description() string {
	text := d.meaning
	if d.needless != "" {
		text = "Accepted with any output, and noted as not needed: " + d.needless + "."
	}
	if d.aliases != nil {
		text += fmt.Sprintf(" Other words for `%s`: %s.", d.path()[len(d.path())-1], codeList(d.aliases))
	}
	if d.needs != "" {
		text += " Needs a `" + d.needs + "` line."
	}
	if d.inputs != nil {
		text += " For " + inputNames(d.inputs) + "."
	}
	if d.models != nil {
		text += " Used by " + namesOf(d.models) + "."
	}
	if d.formats != nil {
		text += " Used by " + namesOf(d.formats) + "."
	}
	return text + [...]string{once: "", often: " May repeat.", oncePerName: " One line for each name.", oncePerPair: " May repeat."}[d.repeats]
}

func (d *directive) defaults() string {
	var fallbacks []string
	for _, f := range d.fields {
		if f.fallback != "" {
			fallbacks = append(fallbacks, f.fallback)
		}
	}
	if d.otherwise != "" || fallbacks == nil {
		return d.otherwise
	}
	return codeList(fallbacks)
}
