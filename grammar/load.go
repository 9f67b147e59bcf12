package grammar

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
)

// Load reads and checks a control file. Any error is a Problems, which holds all
// the mistakes that were found.
func Load(path string) (*Plan, error) {
	file, err := newReading().openSource(path)
	if err != nil {
		return nil, Problems{{At: Place{File: path}, Message: "cannot read the control file: " + err.Error()}}
	}
	d := newDraft(file)
	if d.read(file); !d.overwhelmed() {
		d.finish()
	}

	var problems Problems
	for _, l := range d.lines {
		d.explainFalseComment(l)
		l.explainTypography()
		if problems = append(problems, l.problems()...); len(problems) > maxProblems {
			break
		}
	}
	if problems = append(problems, d.general...); len(problems) > 0 {
		return nil, problems
	}
	for _, l := range d.lines {
		d.Notes = append(d.Notes, d.notes[l]...)
	}
	d.TableLines = d.tableLines()
	plan := d.Plan
	return &plan, nil
}

// draft is a Plan in the making.
type draft struct {
	Plan
	parser     parser
	reading    *reading
	secrets    secrets
	directives []*directive
	keywords   *node

	// files are all that were read, and chain those that are being read.
	files, chain []*source
	// lines are in reading order, sound or not.
	lines []*line
	// faults counts the mistakes that reading them has shown.
	faults int
	// given holds the lines that went into the plan: the first under its setting, and
	// one that may repeat under what sets it apart too.
	given map[string]*line
	// first holds the first line of each setting, sound or not.
	first map[string]*line
	// tried holds the keywords that some line has or seems to mean, so that a
	// faulty line is not reported again as a missing one.
	tried map[string]bool
	// includes are the lines that are or seem to mean Include.
	includes []*line
	// mapLines are in the order of Mapping.Lines.
	mapLines []*line
	// objects gives the line that claimed each object id.
	objects map[uint32]*line
	// objectOf gives each table's place in Input.Objects.
	objectOf map[Pattern]int

	notes   map[*line][]Note
	general Problems
}

func newDraft(file *source) *draft {
	d := &draft{
		Plan: Plan{File: file.name, Dir: file.dir}, reading: file.reading,
		given: map[string]*line{}, first: map[string]*line{}, tried: map[string]bool{},
		objects: map[uint32]*line{}, objectOf: map[Pattern]int{}, notes: map[*line][]Note{},
	}
	for _, s := range language() {
		for i := range s.directives {
			d.directives = append(d.directives, &s.directives[i])
		}
	}
	d.parser, d.secrets, d.keywords = newParser(d.directives), newSecrets(d.directives), newKeywordTree(d.directives)
	return d
}

func (d *draft) read(file *source) {
	if len(file.breaks)-2 > maxLines { // two were added
		message := fmt.Sprintf("the file has more than %d lines; split it with Include", maxLines)
		d.general = append(d.general, Problem{At: Place{File: file.name}, Message: message})
		return
	}
	d.files, d.chain = append(d.files, file), append(d.chain, file)
	for tokens := range d.parser.lines(file) {
		if d.overwhelmed() {
			break
		}
		if l := d.parser.split(file, tokens); l != nil {
			d.readLine(l)
		}
	}
	d.chain = d.chain[:len(d.chain)-1]
}

func (d *draft) readLine(l *line) {
	d.lines = append(d.lines, l)
	switch known := d.identify(l); {
	case len(d.lines) > maxDirectives:
		l.fail(mistakef(l.from, "there are more than %d directives; name tables with *, or divide them among several loaders", maxDirectives))
	case known && l.readFields() && l.directive.needless == "" && d.admit(l):
		l.directive.set(d, l)
	}
	d.faults += len(l.mistakes)
}

// identify finds the line's directive, and settles what messages may show of the line.
func (d *draft) identify(l *line) bool {
	known, next := d.keywords.walk(l)
	l.directive = known.directive
	d.secrets.hide(l)
	meant := known
	if l.directive == nil {
		v := l.value(next)
		guess := known.guess(v)
		if guess != nil {
			meant = guess
			if d.secrets.afterWord.MatchString(guess.word + "~") {
				d.secrets.hideFrom(l, l.value(next+1).from)
			}
		}
		l.fail(known.refuse(v, guess))
	} else if d.first[l.directive.setting()] == nil {
		d.first[l.directive.setting()] = l
	}
	group, _, _ := strings.Cut(meant.keywords, "~")
	d.tried[group], d.tried[meant.keywords] = true, true
	if meant.keywords == include {
		d.includes = append(d.includes, l)
	}
	return l.directive != nil
}

// admit reports whether a sound line says something new, and refuses one that
// contradicts an earlier line.
func (d *draft) admit(l *line) bool {
	setting := l.directive.setting()
	if first := d.given[setting]; first != nil && first.directive != l.directive {
		l.fail(l.value(1).mistakef("%s conflicts with %s at %s; a control file has one %s",
			l.directive.keywords, first.directive.keywords, first.place(), setting))
		return false
	}
	key, shown := setting, setting
	switch l.directive.repeats {
	case often:
		key = fmt.Sprintf("%s~%#v", setting, l.args)
	case oncePerName:
		key, shown = fmt.Sprintf("%s~%#v", setting, l.args[0]), setting+" "+l.field(0).String()
	case oncePerPair:
		key, shown = fmt.Sprintf("%s~%#v", setting, l.args[:2]), fmt.Sprintf("%s %s %s", setting, l.field(0), l.field(1))
	}
	old := d.given[key]
	if old == nil {
		d.given[key], d.given[setting] = l, cmp.Or(d.given[setting], l)
		return true
	}
	for i := range l.args {
		if !reflect.DeepEqual(old.args[i], l.args[i]) {
			l.fail(l.field(i).mistakef("%s has another value at %s; keep one of the two lines", shown, old.place()))
			break
		}
	}
	// A file that is named again may close a circle, which only include can tell.
	return l.directive.keywords == include
}

// line returns the first sound line that gave a setting, or nil.
func (d *draft) line(setting string) *line { return d.given[setting] }

func (d *draft) include(l *line) {
	v, name := l.field(0), l.file.nameOf(arg[string](l, 0))
	info, _ := os.Stat(name) // what cannot be read is the same as no file
	same := func(other *source) bool { return os.SameFile(info, other.info) }
	switch {
	case slices.ContainsFunc(d.chain, same):
		l.fail(v.mistakef("%s is already being read, so the Include lines form a circle; remove one", v))
	case slices.ContainsFunc(d.files, same):
	case len(d.chain) > maxIncludeDepth:
		l.fail(v.mistakef("Include lines nest more than %d deep; include this file from one nearer the top", maxIncludeDepth))
	case len(d.files) > maxIncludes:
		l.fail(v.mistakef("more than %d files are included; join some of them", maxIncludes))
	default:
		if file, err := d.reading.openSource(name); err != nil {
			l.fail(v.mistakef("cannot read %s: %v", v, err))
		} else {
			d.read(file)
		}
	}
}

func (d *draft) note(l *line, offset int, format string, args ...any) {
	d.notes[l] = append(d.notes[l], Note{At: l.file.place(offset), Text: fmt.Sprintf(format, args...)})
}

// soundLine returns the line with these keywords, unless it has a mistake already.
func (d *draft) soundLine(keywords string) *line {
	if l := d.line(keywords); l != nil && len(l.mistakes) == 0 {
		return l
	}
	return nil
}
