package api

import (
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/trust"
)

// isReceipt leaves out the codes of success, such as 207, that may cover only a part.
func isReceipt(status int) bool {
	return status == http.StatusOK || status == http.StatusCreated || status == http.StatusAccepted || status == http.StatusNoContent
}

// refused gives an answer that is no receipt its kind and its cure.
func (s *service) refused(what string, answer *http.Response, text []byte) error {
	status := answer.StatusCode
	err := change.Stopf("%s answered %s to %s%s", s.name, strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status))), what, s.excerpt(text))
	switch {
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status == http.StatusTooEarly, status == http.StatusTooManyRequests,
		status >= 500 && status != http.StatusNotImplemented && status != http.StatusHTTPVersionNotSupported:
		err.Kind, err.Wait = change.Passing, retryAfter(answer.Header, time.Now())
		return err.WithCure("see to the service, and run again; Output_Failure sets the number of tries")
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return err.WithCure("correct the login, in Validation~USER~PASSWORD or api~header~Authorization~VALUE")
	case status == http.StatusRequestEntityTooLarge:
		return err.WithCure("lower api~request~SIZE; a transaction is never split, so for a large one raise the service's limit")
	case status == http.StatusUnsupportedMediaType:
		return err.WithCure("choose the format that it takes in the output line, XML or JSON, or set api~header~Content-Type~TYPE")
	case status < 300:
		return err.WithCure("make it answer 200 or 204 once it has stored the whole request")
	case status < 400, status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		return err.WithCure("write the URL that takes the POST itself in the output line; redirects are not followed")
	}
	return err.WithCure("make the service take them, and run again")
}

// excerpt quotes the start of an answer, without the secrets that it may echo.
func (s *service) excerpt(answer []byte) string {
	text := strings.TrimSpace(string(answer))
	if text == "" {
		return ""
	}
	_, password, _ := s.model.BasicAuth()
	secrets := []string{password, s.model.URL.RawQuery}
	for name, values := range s.model.Header {
		if name != "Content-Type" && name != "User-Agent" && name != "Accept" {
			_, token, _ := strings.Cut(values[0], " ")
			secrets = append(secrets, values[0], token)
		}
	}
	for _, values := range s.model.URL.Query() {
		secrets = append(secrets, values...)
	}
	// An echo may hold only a part, such as one cookie of several.
	isPunctuation := func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit) }
	secrets = append(secrets, strings.FieldsFunc(strings.Join(secrets, " "), isPunctuation)...)
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		if len(secret) > 3 { // a shorter one would match by chance
			text = trust.Hide(text, secret)
		}
	}
	return fmt.Sprintf(": %.300q", text)
}

// retryAfter reads seconds or a date. A date goes by the service's own clock, where it shows that.
func retryAfter(header http.Header, now time.Time) time.Duration {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 64); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(min(seconds, math.MaxInt32)) * time.Second
	}
	then, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		now = date
	}
	return max(then.Sub(now), 0)
}

// unreachable explains a request that got no answer. The service may have stored it all the same.
func (s *service) unreachable(step string, cause error) error {
	if wrapped, ok := errors.AsType[*url.Error](cause); ok {
		cause = wrapped.Err // the wrapper shows the whole URL
	}
	err := change.Stopf("%s %s: %w", step, s.name, cause)
	_, unverified := errors.AsType[*tls.CertificateVerificationError](cause)
	_, notTLS := errors.AsType[tls.RecordHeaderError](cause)
	operation, _ := errors.AsType[*net.OpError](cause)
	switch {
	case unverified:
		return err.WithCure("name the certificate that vouches for it with api~ca~PATH, and use a host name that its own certificate holds")
	case notTLS, errors.Is(cause, http.ErrSchemeMismatch):
		return err.WithCure("check the port; write http:// if the service has no TLS")
	case operation != nil && operation.Op == "remote error" && strings.Contains(operation.Err.Error(), "certificate"):
		return err.WithCure("give the loader a certificate that the service accepts, with api~certificate~PATH~KEY_PATH")
	}
	if err.Kind = change.Passing; errors.Is(cause, errSilent) {
		return err.WithCure("see to the service, or give it more than %s with api~timeout~WAIT", s.timeout)
	}
	return err.WithCure("check that the service runs, and that the URL is right")
}
