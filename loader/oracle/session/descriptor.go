package session

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// node is a descriptor's (KEY=value) or (KEY=(...)(...)).
type node struct {
	key, value string
	children   []node
}

func (n node) String() string { return "(" + n.key + "=" + n.inside() + ")" }

func (n node) inside() string {
	parts := []string{n.value}
	for _, child := range n.children {
		parts = append(parts, child.String())
	}
	return strings.Join(parts, "")
}

// child returns the first child with that key, or an empty node.
func (n node) child(key string) node {
	for _, child := range n.children {
		if child.key == key {
			return child
		}
	}
	return node{}
}

// find returns the nodes with that key, at any depth.
func (n node) find(key string) (found []node) {
	if n.key == key {
		return []node{n}
	}
	for _, child := range n.children {
		found = append(found, child.find(key)...)
	}
	return found
}

func (n node) text() string { return strings.Trim(n.value, `"`) }

func (n node) is(words ...string) bool { return slices.Contains(words, strings.ToUpper(n.text())) }

// deepest is how far a descriptor's parts may nest. Oracle's own go six deep.
const deepest = 100

// parseNode reads the node at the start of text, which begins with "(".
func parseNode(text string, depth int) (n node, rest string, ok bool) {
	key, rest, ok := strings.Cut(text[1:], "=")
	if !ok || strings.ContainsAny(key, "()") || depth > deepest {
		return n, "", false
	}
	n.key, rest = strings.ToUpper(strings.TrimSpace(key)), strings.TrimSpace(rest)
	for strings.HasPrefix(rest, "(") {
		var child node
		if child, rest, ok = parseNode(rest, depth+1); !ok {
			return n, "", false
		}
		n.children = append(n.children, child)
	}
	quoted := false
	for i, c := range rest {
		switch {
		case c == '"':
			quoted = !quoted
		case !quoted && c == '(':
			return n, "", false
		case !quoted && c == ')':
			n.value = strings.TrimSpace(rest[:i])
			return n, strings.TrimSpace(rest[i+1:]), n.value == "" || n.children == nil
		}
	}
	return n, "", false
}

// parseDescriptor returns the addresses of a DESCRIPTION or a DESCRIPTION_LIST, in the order written.
func parseDescriptor(text string) ([]address, error) {
	root, rest, ok := parseNode(text, 1)
	if !ok || rest != "" {
		return nil, fmt.Errorf("is a descriptor whose parts are not all (KEY=value); check its parentheses, which may go %d deep", deepest)
	}
	if slices.ContainsFunc(root.find("SOURCE_ROUTE"), func(n node) bool { return n.is("ON", "YES", "TRUE") }) {
		return nil, errors.New("has SOURCE_ROUTE, which is not supported")
	}
	var addresses []address
	for _, description := range root.find("DESCRIPTION") {
		data, security := description.child("CONNECT_DATA"), description.child("SECURITY")
		for _, setting := range security.children {
			if setting.key != "SSL_SERVER_CERT_DN" && setting.key != "SSL_SERVER_DN_MATCH" {
				return nil, errors.New("has a SECURITY setting other than SSL_SERVER_CERT_DN and SSL_SERVER_DN_MATCH, " +
					"which would have no effect; use oracle~tls and oracle~wallet")
			}
		}
		a := address{
			service:     data.child("SERVICE_NAME").text(),
			sid:         data.child("SID").text(),
			connectData: data.inside(),
			subject:     security.child("SSL_SERVER_CERT_DN").text(),
			anyName:     security.child("SSL_SERVER_DN_MATCH").is("OFF", "NO", "FALSE"),
			byName:      security.child("SSL_SERVER_DN_MATCH").is("ON", "YES", "TRUE"),
		}
		for _, n := range description.find("ADDRESS") {
			a.host, a.port = strings.Trim(n.child("HOST").text(), "[]"), cmp.Or(n.child("PORT").text(), defaultPort)
			a.protocol = strings.ToUpper(n.child("PROTOCOL").text())
			addresses = append(addresses, a)
		}
	}
	if len(addresses) == 0 {
		return nil, errors.New("is a descriptor without an ADDRESS inside a DESCRIPTION")
	}
	return addresses, nil
}
