package main

import (
	"errors"
	"regexp"
	"strconv"
)

// scnFlag is an SCN on the command line. The library's own flag takes a leading
// zero for octal, and so reads an SCN from a padded column or file name as a lower one.
type scnFlag uint64

// Set takes decimal digits, or hexadecimal ones after 0x, as Oracle's traces have them.
func (f *scnFlag) Set(text string) error {
	n, err := strconv.ParseUint(regexp.MustCompile(`^0[0_]*(\d)`).ReplaceAllString(text, "$1"), 0, 64)
	if err != nil {
		return errors.New("write the SCN in digits alone, such as 2267700")
	}
	*f = scnFlag(n)
	return nil
}

func (f *scnFlag) String() string { return strconv.FormatUint(uint64(*f), 10) }

func (*scnFlag) Type() string { return "uint64" }
