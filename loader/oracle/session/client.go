package session

import (
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// ClientDescriptor returns the connect descriptor for Oracle's own client library. It
// asks for a dedicated server, and names the wallet, so that no sqlnet.ora is needed.
func (d *Database) ClientDescriptor() (string, error) {
	wallet := d.oracle.Connection.Wallet
	if strings.ContainsAny(wallet, `()="`) {
		return "", change.Errorf(change.Misconfigured, "the wallet's path %s has a parenthesis, an = or a quote, which a connect descriptor cannot hold", wallet).
			WithCure("move the wallet to another folder")
	}
	var descriptions string
	for _, a := range d.addresses {
		descriptions += a.clientDescription(wallet).String()
	}
	if len(d.addresses) == 1 {
		return descriptions, nil
	}
	return "(DESCRIPTION_LIST=(LOAD_BALANCE=off)(FAILOVER=on)" + descriptions + ")", nil
}

func (a address) clientDescription(wallet string) node {
	leaf := func(key, value string) node { return node{key: key, value: value} }
	given, _, _ := parseNode("(CONNECT_DATA="+a.connectData+")", 1)
	data := node{key: given.key}
	for _, setting := range given.children {
		if setting.key != "SERVER" {
			data.children = append(data.children, setting)
		}
	}
	data.children = append(data.children, leaf("SERVER", "DEDICATED"))
	protocol, match := "TCP", "TRUE"
	if a.secure {
		protocol = "TCPS"
	}
	if a.anyName {
		match = "FALSE"
	}
	description := node{key: "DESCRIPTION", children: []node{
		leaf("ENABLE", "broken"), leaf("CONNECT_TIMEOUT", "15"),
		{key: "ADDRESS", children: []node{leaf("PROTOCOL", protocol), leaf("HOST", a.host), leaf("PORT", a.port)}}, data,
	}}
	if !a.secure {
		return description
	}
	security := node{key: "SECURITY", children: []node{leaf("SSL_SERVER_DN_MATCH", match)}}
	if a.subject != "" {
		security.children = append(security.children, leaf("SSL_SERVER_CERT_DN", `"`+a.subject+`"`))
	}
	if wallet != "" {
		security.children = append(security.children, leaf("WALLET_LOCATION", wallet))
	}
	description.children = append(description.children, security)
	return description
}
