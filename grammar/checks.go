package grammar

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// finish fills in the defaults and makes the checks that need all the lines.
func (d *draft) finish() {
	d.finishInput()
	d.finishDownstream()
	if d.applyDefaults(); d.Output.Kind == OutputKafka && d.Output.Messages.Format == Native && d.line(kafkaModel) == nil {
		d.Output.Kafka.Model = ExactlyOnce
	}
	d.Name = cmp.Or(d.Name, nameOfFile(d.File))
	d.State = cmp.Or(d.State, filepath.Join(d.Dir, d.Name+".state"))
	d.Discards.Path = cmp.Or(d.Discards.Path, filepath.Join(d.Dir, d.Name+".discards"))
	for _, l := range d.lines {
		if l.directive != nil {
			d.checkUse(l)
		}
	}
	if d.Start.Kind == StartTime {
		d.finishStartTime()
	}
	if d.Input.Kind == InputKafka {
		d.finishKafkaInput()
	}
	if d.Output.Kind == OutputKafka && d.rivalOf(kafkaOutput) == nil {
		if d.finishKafka(); d.Input.Kind == InputKafka {
			d.checkLoop()
		}
	}
	if d.Output.Kind == OutputAPI {
		d.finishAPI()
	}
	if d.Output.Kind == OutputFile {
		d.finishFile()
	}
	d.finishParallel()
	if d.Output.Kind == OutputQueue {
		d.finishQueue()
	}
	d.finishLogin()
	d.finishMapping()
	d.checkOwnFiles()
	d.require("input", "input~redo~PATH")
	d.require("output", "output~file~synch~PATH")
	d.require("Table", "Table~OWNER.TABLE")
}

func nameOfFile(path string) string {
	base := filepath.Base(path)
	return cmp.Or(strings.TrimSuffix(base, filepath.Ext(base)), base)
}

// applyDefaults reads each directive that the file lacks as if it had empty fields.
func (d *draft) applyDefaults() {
	for _, directive := range d.directives {
		if directive.hasDefault() && d.line(directive.setting()) == nil && d.rivalOf(directive.with) == nil && d.servesInput(directive) {
			l := &line{file: &source{text: "\n\n", breaks: []int{0, 1}}, from: 1, to: 1, directive: directive}
			l.readFields()
			directive.set(d, l)
		}
	}
}

// rivalOf returns the line that chose another input or output than the given one, or nil.
func (d *draft) rivalOf(keywords string) *line {
	setting, _, _ := strings.Cut(keywords, "~")
	if l := d.first[setting]; l != nil && l.directive.keywords != keywords && d.Output.Kind.String() != keywords {
		return l
	}
	return nil
}

// checkUse sees to it that no line is without effect in silence.
func (d *draft) checkUse(l *line) {
	directive, model := l.directive, d.Output.Kafka.Model
	switch rival := d.rivalOf(directive.with); {
	case rival != nil && (!directive.client || !d.readsKafka()):
		l.fail(mistakef(l.from, "%s is for %s, but %s says %s; remove this line",
			directive.keywords, directive.with, rival.place(), rival.directive.keywords))
	case !d.servesInput(directive):
		l.fail(mistakef(l.from, "%s is for %s, but the source is %s; remove this line", directive.keywords, inputNames(directive.inputs), d.Input.Kind))
	case directive.keywords == string(VirtualColumn) && len(l.args) > 1 && Virtual(arg[string](l, 1)).OfClient() && d.Input.Kind != InputRedo:
		l.fail(l.field(1).mistakef("%s is for %s, but the source is %s; remove this line", arg[string](l, 1), InputRedo, d.Input.Kind))
	case directive.needless != "":
		d.note(l, l.from, "%s is not needed: %s", directive.keywords, directive.needless)
	case directive.models != nil && !slices.Contains(directive.models, model):
		d.note(l, l.from, "%s has no effect under the model %s; it is for %s", directive.keywords, model, namesOf(directive.models))
	case directive.formats != nil && !slices.Contains(directive.formats, d.Output.Messages.Format):
		d.note(l, l.from, "%s has no effect on the format %s; it is for %s", directive.keywords, d.Output.Messages.Format, namesOf(directive.formats))
	case directive.needs != "" && d.lacks(directive.needs) && l == d.first[directive.setting()]:
		needed := d.keywords.child(directive.needs).directive
		l.fail(mistakef(l.from, "%s needs a %s line; add %s", directive.keywords, directive.needs, needed.form()))
	default:
		d.checkRedoLine(l)
	}
}

func namesOf[T fmt.Stringer](choices []T) string {
	names := make([]string, len(choices))
	for i, each := range choices {
		names[i] = each.String()
	}
	return strings.Join(names, " and ")
}

// lacks reports whether it is certain that no line has these keywords. It is not
// when a file could not be included.
func (d *draft) lacks(keywords string) bool {
	return !d.tried[keywords] && len(d.files) > 0 && !slices.ContainsFunc(d.includes, func(l *line) bool { return len(l.mistakes) > 0 })
}

func (d *draft) require(keyword, example string) {
	if d.lacks(keyword) {
		d.general = append(d.general, Problem{At: Place{File: d.File}, Message: "there is no " + keyword + " line; add one, such as " + example})
	}
}
