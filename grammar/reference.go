package grammar

import (
	"fmt"
	"slices"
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

// shortInputNames tells the two uses of redo logs apart, as checkRedoLine does.
func shortInputNames(kinds []InputKind) string {
	short := map[InputKind]string{
		InputRedo: "redo logs", InputLogMiner: "live LogMiner", InputSavedRows: "saved rows",
		InputQueue: "a queue", InputKafka: "a topic", InputXStream: "XStream",
	}
	if slices.Contains(kinds, InputLogMiner) {
		short[InputRedo] += " (with a connection)"
	} else if slices.Contains(kinds, InputSavedRows) {
		short[InputRedo] += " (without a connection)"
	}
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		names[i] = short[kind]
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " or " + names[last]
	}
	return names[0]
}

func (d *directive) description() string {
	text := d.meaning
	if d.needless != "" {
		text = "Accepted with any output, and noted as not needed: " + d.needless + "."
	}
	for _, f := range d.fields {
		if f.secret {
			text += " `" + f.name + "` is never shown."
		}
	}
	if d.aliases != nil {
		text += fmt.Sprintf(" Other words for `%s`: %s.", d.path()[len(d.path())-1], codeList(d.aliases))
	}
	if d.needs != "" {
		text += " Needs a `" + d.needs + "` line."
	}
	if d.inputs != nil {
		text += " For " + shortInputNames(d.inputs) + "."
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
