// Package xstream tests the XStream source with the built program, against the
// stand-ins for Oracle's client library and databases, or against a real outbound server.
package xstream
