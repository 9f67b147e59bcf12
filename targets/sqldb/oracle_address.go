package sqldb

import (
	"errors"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	ora "github.com/redoload/redoload/loader/oracle/session"
)

// oracleDatabase reads the address and the wallet. No error quotes the address.
func oracleDatabase(s settings) (*ora.Database, error) {
	c, query, err := splitOracleAddress(s.Address)
	if err != nil {
		return nil, err
	}
	chosen, err := setOracleOptions(&c, query)
	if err != nil {
		return nil, err
	}
	if s.login.User != "" {
		c.User, c.Password = s.login.User, s.login.Password
	}
	if c.User == "" || c.Password == "" {
		return nil, errors.New("the Oracle target needs a user and a password: add the line Validation~USER~PASSWORD")
	}
	if c.Wallet != "" && !filepath.IsAbs(c.Wallet) {
		c.Wallet = filepath.Join(s.dir, c.Wallet)
	}
	if c.Wallet != "" && !chosen {
		c.TLS = grammar.TLSOneWay
	}
	db, err := ora.New(grammar.Oracle{Connection: c})
	if err != nil {
		return nil, errors.New(inTargetTerms(err.Error()))
	}
	if !chosen {
		db = db.WithRemoteTLS()
	}
	const rowsAtOnce = 16 // they may hold LOBs
	return db.WithPrefetch(rowsAtOnce), nil
}

// splitOracleAddress returns the login and the part that a source's address could be, and then the options.
func splitOracleAddress(address string) (c grammar.Connection, query string, err error) {
	jdbc := regexp.MustCompile(`^(?is)jdbc:oracle:thin:(?:([^/@]+)/(?:"(.*)"|(.*?)))?@(\(.*\)|[^@?]*)(?:\?(.*))?$`)
	if m := jdbc.FindStringSubmatch(address); m != nil {
		return grammar.Connection{User: m[1], Password: m[2] + m[3], Connect: m[4]}, m[5], nil
	}
	u, err := url.Parse(address)
	if err != nil || !strings.EqualFold(u.Scheme, "oracle") || u.Host == "" || strings.Contains(u.Path+u.RawQuery, "@") || strings.Contains(address, "#") {
		return c, "", errors.New("the address is neither oracle://USER:PASSWORD@HOST:PORT/SERVICE nor jdbc:oracle:thin:@...; " +
			"a password with special characters is best given in a Validation line")
	}
	password, _ := u.User.Password()
	return grammar.Connection{User: u.User.Username(), Password: password, Connect: u.Host + u.Path}, u.RawQuery, nil
}

// setOracleOptions reports whether they choose for or against TLS.
func setOracleOptions(c *grammar.Connection, query string) (chosen bool, err error) {
	options, err := url.ParseQuery(query)
	if err != nil {
		return false, errors.New(`the address has something other than NAME=VALUE&... after its "?"`)
	}
	modes := map[string]grammar.TLS{
		"tls=disable": grammar.TLSDisable, "tls=one-way": grammar.TLSOneWay, "tls=two-way": grammar.TLSTwoWay,
		"ssl=false": grammar.TLSDisable, "ssl=true": grammar.TLSOneWay,
	}
	for name, values := range options {
		switch name = strings.ToLower(name); name {
		case "tls", "ssl":
			mode, known := modes[name+"="+strings.ToLower(values[0])]
			if !known || chosen || len(values) > 1 {
				return false, errors.New("the address takes one of tls=disable, tls=one-way and tls=two-way")
			}
			c.TLS, chosen = mode, true
		case "wallet", "wallet_location":
			c.Wallet = values[0]
		case "user":
			c.User = values[0]
		case "password":
			c.Password = values[0]
		case "sid":
			if c.Connect = strings.TrimSuffix(c.Connect, "/"); !regexp.MustCompile(`:\d+$`).MatchString(c.Connect) {
				c.Connect += ":1521"
			}
			c.Connect += ":" + values[0]
		default:
			return false, errors.New("the address has an option other than tls, ssl, wallet, sid, user and password")
		}
		if len(values) > 1 {
			warnOverruled(name, "an earlier one counts")
		}
	}
	return chosen, nil
}

// inTargetTerms rewords advice that was written for the source's lines of a control file.
func inTargetTerms(advice string) string {
	return strings.NewReplacer(
		"set oracle~tls~", "add the option tls=", "oracle~tls~", "tls=", "oracle~tls", "the option tls", "oracle~wallet", "the option wallet",
		"oracle~connect", "the address", "oracle~user or oracle~password", "the user or the password", "oracle~user and oracle~password", "a Validation line",
		"oracle~user", "the user name", "oracle~password", "the Validation line",
		`have a DBA run the grants that "redoload script FILE source" prints`, oracleRights,
	).Replace(advice)
}

// oracleError is a failure of the session, without the advice that suits a source.
type oracleError struct {
	cause   error
	passing bool
	cure    string
}

func (e *oracleError) Error() string { return e.cause.Error() }
func (e *oracleError) Unwrap() error { return e.cause }

func fromOracle(err error) error {
	if e, ok := errors.AsType[*change.Error](err); ok {
		failure := &oracleError{cause: e.Cause, passing: e.Kind == change.Passing, cure: inTargetTerms(e.Cure)}
		if _, several := errors.AsType[*change.Error](e.Cause); several { // one for each address
			failure.cause = errors.New(inTargetTerms(e.Cause.Error()))
		}
		return failure
	}
	return err
}

const oracleRights = "have a DBA grant the user CREATE SESSION, CREATE TABLE and a quota on its tablespace; " +
	"or SELECT, INSERT, UPDATE and DELETE on the tables, if they are another schema's"

func (*oracle) diagnose(err error) (fault, string) {
	e, ok := errors.AsType[*oracleError](err)
	if !ok {
		return faultOther, ""
	}
	if f, cure := oracleFault(ora.Code(err)); f != faultOther || cure != "" {
		return f, cure
	}
	if e.passing {
		return faultPassing, e.cure
	}
	return faultOther, e.cure
}

func oracleFault(code int) (fault, string) {
	switch code {
	case 1:
		return faultDuplicate, ""
	case 2291, 2292:
		return faultReference, ""
	case 1400, 1407, 1426, 1438, 1841, 1873, 1882, 2290, 12899, 14400, 14402:
		return faultRow, ""
	case 54, 60, 2049, 4020, 4021, 8177, 30006:
		return faultPassing, "let the other session that holds locks on the tables finish its transaction"
	case 1536, 1653, 1654, 1691, 1950:
		return faultOther, "have a DBA add space to the tablespace, or raise the user's quota on it"
	case 972:
		return faultOther, "names hold 30 bytes until the database's COMPATIBLE is 12.2; choose shorter ones"
	case 1450:
		return faultOther, "the key is too long for an index in this tablespace; create the table with shorter key columns"
	default:
		if code >= 20000 && code <= 20999 { // RAISE_APPLICATION_ERROR, in a trigger
			return faultRow, ""
		}
	}
	return faultOther, ""
}
