package expressions

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// form is one construct as each side writes it. In ours, {kind} is a random expression of that kind;
// postgres has them as $1, $2 and so on.
type form struct{ ours, postgres string }

type generator struct {
	dice
	forms map[string][]form
	hole  *regexp.Regexp
	// narrow keeps to small numbers, of which a result's type states the precision.
	narrow bool
}

func newGenerator(d dice, narrow bool) *generator {
	return &generator{d, forms(), regexp.MustCompile(`\{[a-z][a-z ]*\}`), narrow}
}

// root fills a form. Two products or quotients at most keep every number within a NUMBER's range.
func (g *generator) root(f form, depth int) form {
	for {
		if t := g.fill(f, depth); strings.Count(t.ours, " * ")+strings.Count(t.ours, " / ") <= 2 {
			return t
		}
	}
}

func (g *generator) fill(f form, depth int) form {
	var t form
	var places []string
	t.ours = g.hole.ReplaceAllStringFunc(f.ours, func(hole string) string {
		part := g.any(strings.Trim(hole, "{}"), depth-1)
		places = append(places, "$"+strconv.Itoa(1+len(places)/2), part.postgres)
		return part.ours
	})
	t.postgres = strings.NewReplacer(places...).Replace(f.postgres)
	return t
}

func (g *generator) any(kind string, depth int) form {
	choices := g.forms[kind]
	if len(choices) == 0 || kind != "condition" && (depth <= 0 || g.IntN(4) == 0) {
		return g.leaf(kind)
	}
	f := choices[g.IntN(len(choices))]
	for depth <= 0 && strings.Contains(f.ours, "{condition}") {
		f = choices[g.IntN(len(choices))]
	}
	t := g.fill(f, depth)
	t.ours, t.postgres = "("+t.ours+")", "("+t.postgres+")"
	return t
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func same(text string) form { return form{text, text} }

func typed(literal, postgresType string) form {
	return form{literal, "(" + literal + ")::" + postgresType}
}

// column is one of the names, now or before an update.
func (g *generator) column(names ...string) form {
	name := g.pick(names...)
	if g.IntN(5) == 0 {
		return form{"OLD." + name, "OLD_" + name}
	}
	return same(name)
}

func (g *generator) leaf(kind string) form {
	roll := g.IntN(30)
	switch {
	case kind == "number" && roll < 25 && g.narrow:
		return g.column("QTY", "PRICE")
	case kind == "number" && roll < 20:
		return g.column("QTY", "PRICE", "ID", "HUGE", "FREE")
	case kind == "number" && roll < 29:
		return typed(strings.Replace("("+g.number(1+g.IntN(18), g.IntN(4))+")", "(0.", "(.", 1), "numeric")
	case kind == "number":
		return form{"CAST(NULL AS NUMBER)", "NULL::numeric"}
	case kind == "count" && roll < 6:
		return form{"MOD(QTY, 7)", "mod(QTY, 7)"}
	case kind == "count":
		return typed(g.pick("-9", "-3", "-2", "-1", "0", "1", "1", "2", "2", "2.7", "3", "4", "6", "12"), "numeric")
	case kind == "text" && roll < 20:
		return g.column("NOTE", "NOTE", "CODE", "NAME", "TITLE")
	case kind == "text" && roll < 29:
		// Two literals compare as if padded with blanks, which makes no difference to these.
		return typed(quote(g.repeat(2, "a", "b", "A", "é", "語", "1", "'", " a")), "text")
	case kind == "text":
		return form{"CAST('' AS VARCHAR2(1))", "NULL::text"}
	case kind == "date" && roll < 22:
		return g.column("BORN")
	case kind == "date":
		return typed("DATE "+quote(g.instant().Format(time.DateOnly)), "timestamp")
	case kind == "timestamp" && roll < 22:
		return g.column("SEEN")
	case kind == "timestamp":
		return same("TIMESTAMP " + quote(g.instant().Format(time.DateTime+".999999")))
	case kind == "regexp":
		return same(quote(g.pick("", "", "^") + g.regexp() + g.pick("", "", "$")))
	case kind == "free regexp":
		return same(quote(g.regexp()))
	case kind == "number model":
		return same(quote(g.numberModel()))
	case kind == "date model":
		return g.dateModel()
	case kind == "timestamp model":
		return g.dateModel("FF1", "FF3", "FF6")
	}
	return same(g.word(kind))
}

// word is what both sides spell alike.
func (g *generator) word(kind string) string {
	switch kind {
	case "is":
		return g.pick("=", "<>", "!=", "<", "<=", ">", ">=")
	case "not":
		return g.pick("", "NOT")
	case "side":
		return g.pick("LEADING", "TRAILING", "BOTH")
	case "character":
		return quote(g.pick("a", " ", "é", "語"))
	case "padded":
		return quote(g.repeat(2, "a", "b") + g.pick("", " ", "    "))
	case "like":
		return quote(g.repeat(4, "%", "%", "_", "a", "é", " ", `\`))
	case "escaped like":
		return quote(g.repeat(4, "%", "%", "_", "a", "é%", "é_", "éé"))
	case "flags":
		return quote(g.repeat(2, "i", "c", "n", "m", "x"))
	case "replacement":
		return quote(g.repeat(2, "-", "語", `\1`, `\\`, "$"))
	case "positive":
		return g.pick("1", "2", "3")
	case "unit":
		return quote(g.pick("CC", "YYYY", "Q", "MM", "WW", "W", "IW", "DAY", "DD", "HH", "MI"))
	}
	panic("no such kind: " + kind)
}

// regexp has one group and one repetition, so that PostgreSQL's longest match is also the first.
func (g *generator) regexp() string {
	atom := func() string {
		return g.pick("a", "a", "É", ".", "[ab]", "[^a]", "[a-é]", "[[:alpha:]]", "[[:space:]1]", `\w`, `\d`, `\S`, `\\`, "[]%]")
	}
	return g.pick("", "", atom(), " ") + "(" + g.pick(atom(), atom(), "a|語") + ")" + g.pick("", "", atom()+g.pick("*", "+", "?", "{2}", "{1,2}"))
}

// numberModel has room for seven digits before the point and two after it.
func (g *generator) numberModel() string {
	digits := g.pick("9999999", "9999990", "0000000", "9,999,999", "9,990,999") + "." + g.pick("99", "00", "09", "90")
	if g.IntN(2) == 0 {
		digits = strings.NewReplacer(",", "G", ".", "D").Replace(digits)
	}
	return g.pick("", "FM") + fmt.Sprintf(g.pick("%s", "%s", "S%s", "%sS", "%sMI", "%sPR"), g.pick("", "", "$")+digits)
}

func (g *generator) dateModel(more ...string) form {
	elements := slices.Concat(more, more, strings.Fields(
		"YYYY YY RR RRRR MM MON Mon mon MONTH Month month DD DDD D DY Dy DAY Day day HH HH12 HH24 MI SS SSSSS AM pm A.M. Q WW IW IYYY J"))
	var ours, mode string
	var list []string
	for range 1 + g.IntN(5) {
		element, mark := g.pick(elements...), g.pick(" ", "-", ": ", `"é"`)
		if wanted := g.pick("", "", "FM"); wanted != mode {
			ours, mode = ours+"FM", wanted
		}
		ours, list = ours+element+mark, append(list, quote(mode+element), quote(mark))
	}
	return form{quote(ours), "ARRAY[" + strings.Join(list, ", ") + "]"}
}
