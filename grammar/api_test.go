package grammar

import (
	"testing"
	"time"
)

func TestAPIOutputs(t *testing.T) {
	dir := inFolder(t)
	write(t, "near", "")
	const url = "https://h:8443/in?a=1"
	for lines, want := range map[string]API{
		"output~api~synch~" + url: {URL: url},
		"output~xml~~" + url + "\napi~header~x-key~a b\napi~ca~ca.pem\napi~certificate~me.pem~me.key": {
			URL: url, Headers: []Property{{Name: "X-Key", Value: "a b"}}, CA: dir + "/ca.pem", Certificate: dir + "/me.pem", Key: dir + "/me.key",
		},
		"output~api~~exec:python3  in.py 'a b' '' ${RL_HIDDEN}": {Program: []string{"python3", "in.py", "a b", "", "hunter 2"}},
		"output~api~~'exec:bin/in -v'":                          {Program: []string{dir + "/bin/in", "-v"}},
		"output~api~~EXEC: near":                                {Program: []string{dir + "/near"}},
		`output~api~~exec:"my bin/in" x`:                        {Program: []string{dir + "/my bin/in", "x"}},
	} {
		want.Timeout, want.RequestSize = time.Minute, 512<<10
		same(t, mustLoad(t, lines+toNowhere).Output, Output{Kind: OutputAPI, API: want, Messages: Messages{Format: XML}}, anyPlace())
	}
	same(t, mustLoad(t, "output~xml~synch~a{n}.xml~transaction\nfile~rotate~1M"+toNowhere).Output, Output{
		Kind: OutputFile, File: File{Path: dir + "/a{n}.xml", Pattern: "a{n}.xml", RotateSize: 1 << 20}, Messages: Messages{Format: XML, PerTransaction: true},
	}, anyPlace())
}

func TestAPIMistakes(t *testing.T) {
	const toService, toProgram = "\noutput~api~~http://h/in" + toNowhere, "\noutput~api~~exec:in" + toNowhere
	testRefusals(t, []refusal{
		{"output~api~~ftp://h", toNowhere, `1:13: "ftp://h" is neither a URL such as https://HOST/PATH nor exec:PROGRAM`},
		{"output~api~~http://h:/in", toNowhere, "1:13: this URL's port is empty; write it, or remove the colon"},
		{"output~api~~http://u:1/2@h", toNowhere, "1:13: this URL's host is unclear; in a password write / ? # as %2F %3F %23, and after the host write @ as %40"},
		{"output~api~~exec:", toNowhere, "1:13: exec: needs a program, as in exec:./receiver"},
		{"output~api~~http://h~~Avro", toNowhere, `1:23: unknown format "Avro" (XML, JSON)`},
		{"api~header~a b~c", toService, "1:12: this is not a header's name; write api~header~NAME~VALUE"},
		{"api~header~idempotency-key~c", toService, "1:12: the loader sets Idempotency-Key itself; remove this line"},
		{"api~header~a~b", toProgram, "1:1: api~header is for a URL, but the target is a program; remove this line"},
		{"api~ca~ca.pem", toService, "1:1: api~ca is for an https:// URL; write one at load.ini:2:1, or remove this line"},
		{"Validation~a~b\napi~header~Authorization~c", toService, "1:1: Validation and api~header~Authorization both give the login; keep one of the two lines"},
		{"api~timeout~1s", "\noutput~xml~~a.xml" + toNowhere, "1:1: api~timeout is for output~api, but load.ini:2:1 says output~xml; remove this line"},
	})
}
