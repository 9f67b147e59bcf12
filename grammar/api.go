package grammar

import (
	"net/textproto"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

const (
	apiHeader      = "api~header"
	apiRequest     = "api~request"
	apiCA          = "api~ca"
	apiCertificate = "api~certificate"
)

func apiDirectives() []directive {
	return []directive{{
		keywords: apiHeader, with: apiOutput, repeats: oncePerName, fields: []field{headerName(), headerValue()},
		meaning: "A header of each request, such as `Authorization`.",
		set: func(d *draft, l *line) {
			d.Output.API.Headers = append(d.Output.API.Headers, Property{Name: arg[string](l, 0), Value: arg[string](l, 1), At: l.place()})
		},
	}, {
		keywords: apiCA, with: apiOutput, fields: []field{filePath("PATH")},
		meaning:   "A PEM file with the certificates that vouch for the service.",
		otherwise: "the system's",
		set:       func(d *draft, l *line) { d.Output.API.CA = arg[string](l, 0) },
	}, {
		keywords: apiCertificate, with: apiOutput, fields: []field{filePath("PATH"), filePath("KEY_PATH").orNothing()},
		meaning: "PEM files with the loader's own certificate, and with its key if the first lacks it.",
		set: func(d *draft, l *line) {
			d.Output.API.Certificate, d.Output.API.Key = arg[string](l, 0), arg[string](l, 1)
		},
	}, {
		keywords: apiRequest, with: apiOutput, fields: []field{size(1).or("512KiB")},
		meaning: "Ends a request with the transaction that brings it to this size. With `1`, each transaction is a request.",
		set:     func(d *draft, l *line) { d.Output.API.RequestSize = arg[int64](l, 0) },
	}, {
		keywords: "api~timeout", with: apiOutput, fields: []field{duration("WAIT", time.Millisecond).or("1m")},
		meaning: "How long the service or program may stay silent, while it reads and before it answers.",
		set:     func(d *draft, l *line) { d.Output.API.Timeout = arg[time.Duration](l, 0) },
	}}
}

func webAddress(v value) (any, *mistake) {
	address, err := url.Parse(v.word())
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return nil, v.mistakef("%s is not a URL such as https://HOST:PORT/PATH", v)
	}
	switch {
	case address.User == nil && strings.Contains(address.Host, ":") && strings.Contains(v.word(), "@"):
		// In USER:12/3@HOST, the user would pass for the host, and the password for a path that output shows.
		return nil, v.mistakef("this URL's host is unclear; in a password write / ? # as %%2F %%3F %%23, and after the host write @ as %%40")
	case strings.HasSuffix(address.Host, ":"):
		// An empty variable would send the rows to whatever has the default port.
		return nil, v.mistakef("this URL's port is empty; write it, or remove the colon")
	}
	return v.word(), nil
}

// receiver gives an API with only its URL or Program.
func receiver() field {
	return field{name: "URL|exec:PROGRAM", read: func(v value) (any, *mistake) {
		if hasScheme(v, "exec:") {
			return program(v)
		}
		if !hasScheme(v, "http:") && !hasScheme(v, "https:") {
			return nil, v.mistakef("%s is neither a URL such as https://HOST/PATH nor exec:PROGRAM", v)
		}
		_, wrong := webAddress(v)
		return API{URL: v.word()}, wrong
	}}
}

func fileOrReceiver() field {
	return field{name: "PATH|URL", read: func(v value) (any, *mistake) {
		if hasScheme(v, "exec:") || strings.Contains(v.text(), "://") {
			return receiver().read(v)
		}
		return outputFile().read(v)
	}}
}

func hasScheme(v value, scheme string) bool {
	return strings.HasPrefix(strings.ToLower(v.text()), scheme)
}

// program splits a command at the spaces outside quotes and replacements. A
// bare name is left for the PATH, unless such a file lies beside the control file.
func program(v value) (any, *mistake) {
	whole := v.quoted()
	var words []string
	for _, part := range v.split(" ", func(p piece) bool { return p.kind == replaced || p.quote != 0 && !whole }) {
		if len(part.pieces) > 0 {
			words = append(words, part.text())
		}
	}
	if words[0] = words[0][len("exec:"):]; words[0] == "" {
		words = words[1:]
	}
	if len(words) == 0 {
		return nil, v.mistakef("exec: needs a program, as in exec:./receiver")
	}
	path, wrong := resolvePath(v, words[0])
	if strings.ContainsAny(words[0], "/:") || isFile(path) {
		words[0] = path
	}
	return API{Program: words}, wrong
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func headerName() field {
	ours := []string{"Content-Length", "Content-Encoding", "Transfer-Encoding", "Idempotency-Key", "Connection"}
	return field{name: "NAME", read: func(v value) (any, *mistake) {
		name := textproto.CanonicalMIMEHeaderKey(v.text())
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return nil, v.mistakef("this is not a header's name; write %s~NAME~VALUE", apiHeader)
		case slices.Contains(ours, name):
			return nil, v.mistakef("the loader sets %s itself; remove this line", name)
		}
		return name, nil
	}}
}

func headerValue() field {
	return field{name: "VALUE", secret: true, read: func(v value) (any, *mistake) {
		if !httpguts.ValidHeaderFieldValue(v.verbatim()) {
			return nil, v.mistakef("a header's value cannot hold a line break or another control character; remove it from the file or variable that gives the value")
		}
		return v.verbatim(), nil
	}}
}

func (d *draft) setAPI(l *line, format Format) {
	d.setOutput(l, OutputAPI, format)
	d.Output.API.URL, d.Output.API.Program = arg[API](l, 1).URL, arg[API](l, 1).Program
}

// finishAPI refuses the lines that would seem to protect a connection and do not.
func (d *draft) finishAPI() {
	api := d.Output.API
	for _, l := range d.lines {
		switch {
		case l.directive == nil:
		case slices.Contains([]string{apiHeader, apiRequest}, l.directive.keywords) && api.URL == "":
			l.fail(mistakef(l.from, "%s is for a URL, but the target is a program; remove this line", l.directive.keywords))
		case l.directive.keywords == validation && slices.ContainsFunc(api.Headers, func(h Property) bool { return h.Name == "Authorization" }):
			l.fail(mistakef(l.from, "%s and %s~Authorization both give the login; keep one of the two lines", validation, apiHeader))
		case slices.Contains([]string{apiCA, apiCertificate}, l.directive.keywords) && !strings.HasPrefix(strings.ToLower(api.URL), "https:"):
			l.fail(mistakef(l.from, "%s is for an https:// URL; write one at %s, or remove this line", l.directive.keywords, d.Output.At))
		}
	}
}
