package picture

import (
	"errors"
	"fmt"
	"strings"
)

const (
	// plainLength is that of the smallest negative NUMBER with all its digits.
	plainLength     = len("-.") - leastPoint + 2*mostPairs
	mostNumberModel = 63
)

// signStyle is where and how a model shows the sign.
type signStyle uint8

const (
	leadingMinus  signStyle = iota
	leadingSign             // S999
	trailingSign            // 999S
	trailingMinus           // 999MI
	brackets                // 999PR
)

// Number is a compiled model for TO_CHAR and TO_NUMBER. Its numbers are decimal text, as decode.AppendNumber gives.
type Number struct {
	// whole is the part before the point, made of 9, 0 and the comma. Every digit after a 0 is a 0.
	whole string
	// digits counts those of whole. Of the places after the point, FM keeps the first zeroPlaces.
	digits, places, zeroPlaces int
	width                      int
	sign                       signStyle
	// hex is the sixteen digits, in a model with X.
	hex                                    string
	plain, trim, point, dollar, scientific bool
}

// CompileNumber compiles a model made of 9 0 . , D G $ S MI PR FM X and EEEE.
// The empty model writes every digit, as in -.5.
func CompileNumber(model string) (*Number, error) {
	if model == "" {
		return &Number{plain: true, width: plainLength}, nil
	}
	n := &Number{}
	if err := n.compile(model); err != nil {
		return nil, fmt.Errorf("the number format %w", err)
	}
	return n, nil
}

// MaxLength returns the greatest length of what Format appends, which is all ASCII.
func (n *Number) MaxLength() int { return n.width }

func (n *Number) compile(model string) error {
	if len(model) > mostNumberModel {
		return fmt.Errorf("is longer than %d characters", mostNumberModel)
	}
	body := strings.ToUpper(model)
	body, n.trim = strings.CutPrefix(body, "FM")
	if strings.Contains(body, "X") && !strings.Contains(body, "FX") {
		if strings.Trim(strings.TrimLeft(body, "0"), "X") != "" {
			return errors.New("may have only FM and zeros before X, and nothing after it")
		}
		if n.hex = "0123456789ABCDEF"; model[strings.IndexAny(model, "xX")] == 'x' {
			n.hex = strings.ToLower(n.hex)
		}
		body = strings.ReplaceAll(body, "X", "9")
	}
	body = n.cutSign(body)
	body, n.scientific = strings.CutSuffix(body, "EEEE")
	if before, after, found := strings.Cut(body, "$"); found {
		body, n.dollar = before+after, true
	}
	if err := n.compileDigits(body); err != nil {
		return err
	}
	switch {
	case strings.ContainsAny(body, ".,") && strings.ContainsAny(body, "DG"):
		return errors.New("mixes D or G with a period or a comma")
	case n.digits+n.places == 0:
		return errors.New("has no digit")
	case n.scientific && len(n.whole) != 1:
		return errors.New("must have one digit before the point to go with EEEE")
	}
	n.width = len(body) + len("-")
	if n.dollar {
		n.width++
	}
	if n.sign == brackets {
		n.width++
	}
	if n.scientific {
		n.width += len("E+125")
	}
	return nil
}

func (n *Number) cutSign(body string) string {
	if rest, ok := strings.CutPrefix(body, "S"); ok {
		n.sign = leadingSign
		if after, ok := strings.CutPrefix(rest, "FM"); ok && !n.trim {
			rest, n.trim = after, true
		}
		return rest
	}
	for i, suffix := range [...]string{"S", "MI", "PR"} {
		if rest, ok := strings.CutSuffix(body, suffix); ok {
			n.sign = trailingSign + signStyle(i)
			return rest
		}
	}
	return body
}

func (n *Number) compileDigits(body string) error {
	digit := "9"
	for i, c := range body {
		switch {
		case (c == '9' || c == '0') && n.point:
			if n.places++; c == '0' {
				n.zeroPlaces = n.places
			}
		case c == '9' || c == '0':
			if n.digits++; c == '0' {
				digit = "0"
			}
			n.whole += digit
		case c == ',' || c == 'G':
			if n.point || n.digits == 0 {
				return errors.New("has a group separator before its first digit or after its point")
			}
			n.whole += ","
		case c == '.' || c == 'D':
			if n.point {
				return errors.New("has two decimal points")
			}
			n.point = true
		default:
			return refuseNumberElement(body[i:])
		}
	}
	return nil
}

func refuseNumberElement(rest string) error {
	for _, name := range [...]string{"FM", "MI", "PR", "S", "EEEE", "$"} {
		if strings.HasPrefix(rest, name) {
			return fmt.Errorf("has %s in the wrong place, or once too often", name)
		}
	}
	name := string([]rune(rest)[:1])
	for _, long := range [...]string{"RN", "TM", "FX"} {
		if strings.HasPrefix(rest, long) {
			name = long
		}
	}
	return fmt.Errorf("has the element %q, which is not supported (9 0 . , D G $ S MI PR FM X EEEE are)", name)
}
