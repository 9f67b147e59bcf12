package grammar

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/redoload/redoload/grammar/expression"
)

// choice is a field that holds one of some keywords. meanings has an entry for each.
func choice[T any](what string, words []string, meanings []T) field {
	return field{name: strings.Join(words, "|"), words: words, closed: true, read: func(v value) (any, *mistake) {
		if i := find(v.text(), words); i >= 0 {
			return meanings[i], nil
		}
		return nil, unknown(v, what, expression.Nearest(v.text(), words), words)
	}}
}

func keyword(what string, words ...string) field { return choice(what, words, words) }

func yesNo() field { return choice("answer", []string{"yes", "no"}, []bool{true, false}) }

func number[T int | uint16 | uint32 | uint64](name string, least, most T) field {
	return field{name: name, read: func(v value) (any, *mistake) {
		n, err := strconv.ParseUint(v.word(), 10, 64)
		if err != nil || n < uint64(least) || n > uint64(most) {
			return nil, v.mistakef("%s must be a whole number from %d to %d, in digits only, not %s", name, least, most, v)
		}
		return T(n), nil
	}}
}

func duration(name string, least time.Duration) field {
	return field{name: name, read: func(v value) (any, *mistake) {
		d, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(v.word(), " ", "")))
		if err != nil {
			return nil, v.mistakef("%s must be a time with its unit, such as 500ms, 5s, 2m or 1h, not %s", name, v)
		}
		if d < least {
			return nil, v.mistakef("%s must be at least %s, not %s", name, least, v)
		}
		return d, nil
	}}
}

// size reads every unit as a power of 1024, as Oracle's own parameters do.
func size(least uint64) field {
	const name = "SIZE"
	return field{name: name, read: func(v value) (any, *mistake) {
		// The library alone would drop a comma, and read 1,5G as 15G.
		match := regexp.MustCompile(`(?i)^(\d+(?:\.\d\d?)?) ?(?:([KMGT])(?:i?B)?|B?)$`).FindStringSubmatch(v.word())
		if match == nil {
			return nil, v.mistakef("%s must be a size such as 64MiB, 512M or 1.5GB, not %s", name, v)
		}
		if match[2] != "" {
			match[2] += "iB"
		}
		n, err := humanize.ParseBytes(match[1] + match[2])
		if err != nil || n > math.MaxInt64 {
			return nil, v.mistakef("%s is too large for a size; write a smaller one", v)
		}
		if n < least {
			return nil, v.mistakef("%s must be at least %s, not %s", name, strings.ReplaceAll(humanize.IBytesN(least, 1), " ", ""), v)
		}
		return int64(n), nil
	}}
}

func anyText(name string) field {
	return field{name: name, read: func(v value) (any, *mistake) { return v.verbatim(), nil }}
}

// userName refuses SQL*Plus's USER/PASSWORD without showing it.
func userName(name string) field {
	return field{name: name, read: func(v value) (any, *mistake) {
		user := v.verbatim()
		if !strings.HasPrefix(user, `"`) && strings.ContainsAny(user, "/@") {
			v.line.hidden = min(v.line.hidden, v.from)
			return nil, v.mistakef("%s has a / or an @; give only the name here, and the rest in oracle~password and oracle~connect", name)
		}
		return user, nil
	}}
}

func secretText(name string) field {
	f := anyText(name)
	f.secret = true
	return f
}

func upperCase(name string) field {
	return field{name: name, read: func(v value) (any, *mistake) { return strings.ToUpper(v.word()), nil }}
}

func filePath(name string) field {
	return field{name: name, path: true, read: func(v value) (any, *mistake) { return resolvePath(v, v.text()) }}
}

// resolvePath applies the rules for paths to a path that v holds.
func resolvePath(v value, path string) (string, *mistake) {
	if strings.TrimSpace(path) == "" {
		return "", v.mistakef("%s holds no path", v)
	}
	path, err := v.line.file.resolve(path)
	if err != nil {
		return "", v.mistakef("the path %s is unclear: %v", v, err)
	}
	return path, nil
}

// either is a choice that is false by default, and true for the other word.
func either(what, usual, other string) field {
	return choice(what, []string{usual, other}, []bool{false, true}).or(usual)
}
