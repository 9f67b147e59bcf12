package session

import (
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/sijms/go-ora/v2/network"

	"github.com/redoload/redoload/loader/change"
)

const grantCure = `have a DBA run the grants that "redoload script FILE source" prints`

// Code returns the number of an ORA- error, or 0. For ORA-00604, which only says
// that some inner statement failed, it is that statement's.
func Code(err error) int {
	ora, ok := errors.AsType[*network.OracleError](err)
	if !ok {
		return 0
	}
	const recursive = 604
	if ora.ErrCode == recursive {
		for _, m := range regexp.MustCompile(`ORA-(\d{5})`).FindAllStringSubmatch(ora.ErrMsg, -1) {
			if code, _ := strconv.Atoi(m[1]); code != recursive {
				return code
			}
		}
	}
	return ora.ErrCode
}

// unavailable reports whether a code calls for a new connection, after a wait.
func unavailable(code int) bool {
	switch code {
	case 28, 1001, 1012, 2396, 3113, 3114, 3135, 25402, 25408, // the session is gone
		18, 20, 257, 4030, 4036, // the server is out of sessions, archive space or memory
		1033, 1034, 1035, 1089, 1090, 1092, 1109, 1219, // the database is not open
		12170, 12505, 12514, 12516, 12518, 12519, 12520, 12521, 12526, 12527, 12528, 12537, 12541, 12543, 12564: // the listener
		return true
	}
	return false
}

// lost reports whether the network failed. On a query, go-ora also turns some unavailable codes into ErrBadConn.
func lost(err error) bool {
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// oraError shows an ORA- error in Oracle's words, without the position that go-ora adds.
type oraError struct{ cause *network.OracleError }

func (e oraError) Error() string {
	text, _, _ := strings.Cut(e.cause.Error(), " error occur at position: ")
	return strings.TrimSpace(text)
}

func (e oraError) Unwrap() error { return e.cause }

func tidy(err error) error {
	if ora, ok := errors.AsType[*network.OracleError](err); ok {
		return oraError{ora}
	}
	return err
}

func statementError(err error) error {
	err = tidy(err)
	switch code := Code(err); {
	case code == 942 || code == 1031:
		return change.Stopf("%w", err).WithCure(grantCure)
	case code == 1013 || unavailable(code): // ORA-01013 is a DBA's cancel: we send none
		return change.Errorf(change.Passing, "%w", err)
	case lost(err):
		return change.Errorf(change.Passing, "the connection to Oracle is lost: %w", err)
	}
	return change.Stopf("%w", err)
}

func loginError(err error, a address, user string) error {
	failure := change.Stopf("log in to %s as %s: %w", a, user, tidy(err))
	_, plaintext := errors.AsType[plaintextError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	op, _ := errors.AsType[*net.OpError](err)
	switch code := Code(err); {
	case plaintext && a.local:
		failure.Cure = "to go to another machine, set oracle~tls~one-way; or oracle~tls~disable to go there in plaintext"
	case plaintext:
		failure.Cure = "have a DBA register the instances with TCPS addresses in LOCAL_LISTENER, or name those addresses in oracle~connect"
	case untrusted:
		failure.Cure = "add the certificate of the server's authority to the wallet of oracle~wallet, " +
			"and connect by a host name that the server's certificate has"
	case notTLS:
		failure.Cure = "this port does not speak TLS; give the listener's TCPS port, often 2484"
	case op != nil && op.Op == "remote error":
		failure.Cure = "the server refused the TLS handshake; if it asks for a client certificate, " +
			"set oracle~tls~two-way with a wallet whose certificate it trusts"
	case code == badLogin:
		failure.Cure = "correct oracle~user or oracle~password; a user local to a PDB must connect to that PDB's service"
	case code == 28000:
		failure.Cure = "have a DBA run: ALTER USER " + user + " ACCOUNT UNLOCK;"
	case code == 28001:
		failure.Cure = "have a DBA give the user a new password, and put it in oracle~password"
	case code == 1045 || code == 1031:
		failure.Cure = grantCure
	case code == 12505 || code == 12514:
		failure.Kind, failure.Cure = change.Passing, `if the database is up, compare the service with those of "lsnrctl services"`
	case unavailable(code):
		failure.Kind = change.Passing
	case op != nil && op.Op == "dial":
		failure.Kind, failure.Cure = change.Passing, "check the host and the port, and that the listener runs"
	case lost(err):
		failure.Kind, failure.Cure = change.Passing, "if this lasts, check that oracle~tls suits the listener's port"
	}
	return failure
}
