package file

import (
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/redoload/redoload/grammar"
)

// Describe says what the files hold, and when they appear.
func Describe(output grammar.Output) string {
	text, settings := output.Messages.Format.String(), output.File
	if output.Messages.Format == grammar.JSON {
		text += " Lines"
	}
	if output.Messages.PerTransaction {
		text += ", a message for each transaction"
	}
	text += map[string]string{".gz": ", gzip", ".zst": ", zstd"}[compression(settings.Path)]
	if !settings.Rolls() {
		return text
	}
	var ends []string
	if settings.RotateSize > 0 {
		ends = append(ends, "has "+humanize.IBytes(uint64(settings.RotateSize)))
	}
	if settings.RotateAge > 0 {
		ends = append(ends, "is "+settings.RotateAge.String()+" old")
	}
	if strings.Contains(settings.Pattern, "{date}") {
		ends = append(ends, "is of a past date")
	}
	if !settings.Rotates() {
		ends = append(ends, "has the run's last rows")
	}
	return text + "; a file is hidden until it " + strings.Join(ends, " or ")
}
