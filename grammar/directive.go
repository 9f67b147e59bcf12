package grammar

import (
	"slices"
	"strings"
)

// directive is all that is known of one kind of line.
type directive struct {
	// keywords is the start of the line, such as "kafka~Topic".
	keywords string
	// aliases are other words for the last keyword.
	aliases []string
	// implied says that the last keyword may be left out.
	implied bool
	fields  []field

	repeats repetition
	// rivals says that a file holds only one of the directives with this first keyword.
	rivals bool
	// with is the input or output that the directive belongs to, by its keywords.
	with string
	// client says that it also serves input~kafka, whatever the output.
	client bool
	// inputs are the kinds of source that use the directive, where not all do.
	inputs []InputKind
	// needs is a directive that the file must hold too, by its keywords.
	needs string
	// models are the Kafka models that use the directive, where not all do.
	models []Model
	// formats are those that use the directive, where not all do.
	formats []Format
	// needless says why the directive is accepted and has no effect. It takes any fields.
	needless string

	meaning string
	// otherwise describes the default, where the fields' defaults do not tell all.
	otherwise string
	// set puts a sound line into the plan.
	set func(*draft, *line)
}

type repetition uint8

const (
	once repetition = iota
	often
	// oncePerName allows a line for each value of the first field.
	oncePerName
	// oncePerPair allows a line for each value of the first two.
	oncePerPair
)

// field is one value after the keywords.
type field struct {
	// name is a placeholder such as PATH, or the choices such as yes|no.
	name string
	read reader
	// fallback is read in place of an empty field.
	fallback string
	// optional lets a field without a fallback stay empty. Its argument is then the zero value.
	optional bool
	secret   bool
	// sql marks an expression, and path the name of a file or folder.
	sql, path bool
	// words are the fixed values that editors highlight. closed says that the field takes no others.
	words  []string
	closed bool
}

// reader checks a value and returns what it means. Values that mean the same
// must give results that are deeply equal.
type reader func(value) (any, *mistake)

func (f field) or(fallback string) field {
	f.fallback = fallback
	return f
}

func (f field) orNothing() field {
	f.optional = true
	return f
}

func (d *directive) path() []string { return strings.Split(d.keywords, "~") }

// depth counts its keywords.
func (d *directive) depth() int { return strings.Count(d.keywords, "~") + 1 }

func (d *directive) takesSQL() bool {
	return slices.ContainsFunc(d.fields, func(f field) bool { return f.sql })
}

// setting names what the directive decides. Rivals decide the same thing.
func (d *directive) setting() string {
	if d.rivals {
		return d.path()[0]
	}
	return d.keywords
}

// form is the directive as the manual writes it.
func (d *directive) form() string {
	form := d.keywords
	for _, f := range d.fields {
		if f.name != "" {
			form += "~" + f.name
		}
	}
	if d.needless != "" {
		form += "~..."
	}
	return form
}

// hasDefault reports whether the fields' fallbacks hold in a file without the directive.
func (d *directive) hasDefault() bool {
	return slices.ContainsFunc(d.fields, func(f field) bool { return f.fallback != "" }) &&
		!slices.ContainsFunc(d.fields, func(f field) bool { return f.fallback == "" && !f.optional }) && !d.rivals
}

// readFields fills in the line's arguments, and reports whether all are sound.
func (l *line) readFields() bool {
	d := l.directive
	if extra := l.extra(); len(extra) > 0 && d.needless == "" {
		// A stray ~ has shifted the fields, so what they hold says little.
		cure := "a value that holds a ~ needs quotes"
		if slices.ContainsFunc(l.values, func(v value) bool { return slices.ContainsFunc(v.pieces, func(p piece) bool { return p.joins }) }) {
			cure += `, and a line that ends in \ takes in the next`
		}
		l.fail(extra[0].mistakef("too many fields for %s; %s", d.form(), cure))
		return false
	}
	for i, f := range d.fields {
		var arg any
		var wrong *mistake
		switch v := l.field(i); {
		case v.broken:
		case !v.empty():
			arg, wrong = f.read(v)
		case f.fallback != "":
			v.pieces = []piece{{text: f.fallback, from: v.from, to: v.from}}
			arg, wrong = f.read(v)
		case f.optional:
		case len(v.pieces) > 0:
			wrong = v.mistakef("%s is empty, and %s needs %s", v, d.keywords, f.name)
		default:
			wrong = v.mistakef("%s is missing; write %s", f.name, d.form())
		}
		l.fail(wrong)
		l.args = append(l.args, arg)
	}
	return len(l.mistakes) == 0
}

// arg returns what the reader of the line's ith field gave.
func arg[T any](l *line, i int) (result T) {
	if l.args[i] == nil {
		return result
	}
	return l.args[i].(T)
}

// pathArg returns the line's first field as a Path.
func pathArg(l *line) Path { return Path{Path: arg[string](l, 0), At: l.field(0).place()} }
