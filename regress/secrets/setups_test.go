package secrets

import (
	"crypto"
	"crypto/x509"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/twmb/franz-go/pkg/kfake"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/redoload/redoload/regress/dbrig"
	"github.com/redoload/redoload/regress/kafkarig"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/oracletarget"
	"github.com/redoload/redoload/regress/tdsrig"
	"github.com/redoload/redoload/regress/xstreamrig"
)

// setup is one way in which secrets reach the program.
type setup struct {
	name string
	// lines starts the servers, and returns the control file.
	lines func(r trial) []string
	// only lists the fates, where not all can be had.
	only []fate
}

// quoted makes a field of any text.
func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func (r trial) inFile(secret string) string {
	r.Write("given.secret", secret)
	return "${file:given.secret}"
}

func (r trial) inEnvironment(secret string) string {
	r.env = append(r.env, "GIVEN_SECRET="+secret)
	return "${GIVEN_SECRET}"
}

func (r trial) inProperties(lines ...string) string {
	r.Write("given.properties", strings.NewReplacer(`\`, `\\`, "é", `\u00e9`).Replace(strings.Join(lines, "\n")))
	return "java~properties~given.properties"
}

func login(password string) string { return url.UserPassword("loader", password).String() }

// jaas gives the marker to the last of the options.
func jaas(module, options string) string {
	return fmt.Sprintf(`sasl.jaas.config=%s required %s="%s";`, module, options, strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(marker))
}

// target is a setup that reads redo logs, and masks a column with a secret key.
func target(name string, lines func(r trial) []string, only ...fate) setup {
	return setup{name, func(r trial) []string {
		return append(lines(r), r.fromRedo(parts), "Mask_Key~"+quoted(marker), "Mask~SHOP.PART~NAME~MASK_HASH(NAME)", "Output_Failure~10ms~2")
	}, only}
}

func sources() []setup {
	oracle := func(address, password string, more ...string) []string {
		return append(more, "oracle~connect~"+address+"/"+oraclerig.Name, "oracle~user~LOADER", "oracle~password~"+password, "Table~SHOP.PART", "Input_Failure~10ms~2")
	}
	return []setup{
		{name: "Oracle into SQLite", lines: func(r trial) []string {
			return oracle(r.reach(func() string { return r.source().Address() }), quoted(r.password(marker)), toSQLite)
		}},
		{name: "XStream into a queue", lines: func(r trial) []string {
			outbound := xstreamrig.Start(r.t, xstreamrig.Options{Source: r.source()})
			return oracle(r.reach(outbound.Capture().Address), r.inFile(r.password(marker)), append(outbound.ControlLines()[:2], "output~queue~synch~queue")...)
		}},
		{name: "a downstream database", only: []fate{closed, malformed}, lines: func(r trial) []string {
			return oracle(r.source().Address(), r.inEnvironment(marker), toFile, "downstream~connect~"+r.reach(nil)+"/MINE", "downstream~dbname~MINE")
		}},
		{name: "a login in the source's address", only: []fate{malformed}, lines: func(r trial) []string {
			return oracle("jdbc:oracle:thin:loader/"+plain+"@//"+r.closedPort(), plain, toFile)
		}},
		{name: "a topic as the source", only: []fate{refused, malformed}, lines: func(r trial) []string {
			return []string{"input~kafka~changes", "kafka~connect~" + r.broker(), "Table~SHOP.PART", toFile, "Input_Failure~10ms~1",
				"kafka~property~security.protocol~SASL_PLAINTEXT", "kafka~property~sasl.mechanism~PLAIN",
				"kafka~property~sasl.username~loader", "kafka~property~sasl.password~" + quoted(marker)}
		}},
	}
}

func databases() []setup {
	const sql = "output~sql~synch~"
	postgres := func(r trial) string {
		return r.database(func() *dbrig.Server { return dbrig.Postgres(r.t) }, "ALTER ROLE loader PASSWORD '"+marker+"'")
	}
	mysql := func(r trial) string {
		return r.database(func() *dbrig.Server { return dbrig.MariaDB(r.t) }, "ALTER USER loader IDENTIFIED BY '"+strings.ReplaceAll(marker, `\`, `\\`)+"'")
	}
	line := func(name string, address func(r trial) string, only ...fate) setup {
		return target(name, func(r trial) []string { return []string{sql + address(r)} }, only...)
	}
	return []setup{
		line("PostgreSQL URL", func(r trial) string { return "postgres://" + login(r.password(marker)) + "@" + postgres(r) }),
		line("PostgreSQL JDBC", func(r trial) string {
			return "jdbc:postgresql://" + postgres(r) + "?user=loader&password=" + url.QueryEscape(r.password(marker)) + "&sslpassword=" + url.QueryEscape(marker)
		}),
		line("MySQL URL", func(r trial) string { return r.inEnvironment("mysql://" + login(r.password(marker)) + "@" + mysql(r)) }),
		line("MySQL JDBC", func(r trial) string {
			return "jdbc:mysql://" + mysql(r) + "?user=loader&password=" + url.QueryEscape(r.password(marker))
		}),
		line("SQL Server URL", func(r trial) string {
			return "sqlserver://" + login(r.password(tdsrig.Password)) + "@" + r.sqlServer() + "?database=master"
		}),
		line("SQL Server JDBC", func(r trial) string {
			return r.inFile("jdbc:sqlserver://" + r.sqlServer() + ";databaseName=master;user=loader;password={" + strings.ReplaceAll(r.password(tdsrig.Password), "}", "}}") + "}")
		}),
		line("Oracle URL", func(r trial) string {
			return "oracle://" + login(r.password(oracletarget.Password)) + "@" + r.oracleTarget() + "/S"
		}),
		line("Oracle JDBC", func(r trial) string {
			return quoted(`jdbc:oracle:thin:loader/"` + strings.ReplaceAll(r.password(oracletarget.Password), `"`, "") + `"@//` + r.oracleTarget() + "/S")
		}),
		target("Validation for a database", func(r trial) []string {
			return []string{sql + "sqlserver://" + r.sqlServer() + "?database=master", "Validation~loader~" + quoted(r.password(tdsrig.Password))}
		}),
		// Without the build tag such an address is refused, and with it there is no such driver.
		line("ODBC", func(r trial) string {
			return quoted("odbc:Driver=" + r.Path("absent.so") + ";UID=loader;PWD={" + marker + "};Token=" + plain)
		}, refused),
	}
}

func services() []setup {
	const api = "output~api~synch~"
	return []setup{
		target("an API's URL", func(r trial) []string {
			return []string{api + "http://" + login(marker) + "@" + r.service() + "/in?key=" + url.QueryEscape(marker)}
		}),
		target("an API's headers", func(r trial) []string {
			return []string{api + "http://" + r.service() + "/in", "Validation~loader~" + r.inEnvironment(marker), "api~header~X-Key~" + plain}
		}),
		target("a program's arguments", func(trial) []string { return []string{api + "exec:/bin/false --key " + plain} }, refused),
	}
}

func topics() []setup {
	const sasl = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN"
	// The client tries a closed port for ten seconds, which costs no work.
	kafka := func(broker string, lines ...string) []string {
		return append(lines, "output~kafka~synch~"+broker, "kafka~Model~ExactlyOnce", "kafka~property~compression.type~none")
	}
	avro := func(name string, lines func(r trial, registry string) []string) setup {
		return target(name, func(r trial) []string {
			return append(lines(r, r.registry()), "output~kafka~synch~"+kafkarig.Fake(r.t)+"~record~Avro", "kafka~Model~Flush")
		})
	}
	const registry = "kafka~avro~SchemaRegistry~http://"
	return []setup{
		target("JAAS", func(r trial) []string {
			return kafka(r.broker(), r.inProperties(sasl, jaas("a.PlainLoginModule", `username="loader" password`)))
		}),
		target("key stores", func(r trial) []string {
			config := r.selfSigned(loopback)
			r.writeStores(config.Certificates[0].Certificate[0], config.Certificates[0].PrivateKey)
			return kafka(r.broker(kfake.TLS(config)), "Validation~loader~"+quoted(marker), r.inProperties("security.protocol=SASL_SSL\nsasl.mechanism=PLAIN",
				"ssl.truststore.location=given-trust.p12", "ssl.truststore.password="+marker,
				"ssl.keystore.location=given-keys.p12", "ssl.keystore.password="+r.password(marker), "ssl.key.password="+marker))
		}, accepted, refused),
		target("a token server", func(r trial) []string {
			return kafka(trial{r.site, refused}.broker(), r.inProperties("security.protocol=SASL_PLAINTEXT", "sasl.oauthbearer.token.endpoint.url=http://"+r.web(nil),
				jaas("a.OAuthBearerLoginModule", "clientId=loader clientSecret")))
		}, refused),
		avro("a registry's login", func(_ trial, at string) []string {
			return []string{registry + at, "kafka~avro~login~loader~" + quoted(marker)}
		}),
		avro("a registry's token", func(_ trial, at string) []string { return []string{registry + at, "kafka~avro~token~" + plain} }),
		avro("a registry's URL", func(_ trial, at string) []string { return []string{registry + login(marker) + "@" + at} }),
		avro("a registry's properties", func(r trial, at string) []string {
			return []string{r.inProperties("schema.registry.url=http://"+at, "basic.auth.user.info=loader:"+marker)}
		}),
	}
}

// writeStores writes a trust store and a key store, whose password is the marker.
func (s *site) writeStores(der []byte, key crypto.PrivateKey) {
	certificate, err := x509.ParseCertificate(der)
	s.Must(err)
	trusted, err := pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{certificate}, marker)
	s.Must(err)
	keys, err := pkcs12.Modern.Encode(key, certificate, nil, marker)
	s.Must(err)
	s.Must(os.WriteFile(s.Path("given-trust.p12"), trusted, 0o600))
	s.Must(os.WriteFile(s.Path("given-keys.p12"), keys, 0o600))
}
