package session

import (
	"fmt"
	"slices"

	"github.com/redoload/redoload/grammar"
)

// TLSNotes names each address that goes without TLS, although a setting suggests otherwise.
// It has none for lines that New would refuse.
func TLSNotes(oracle grammar.Oracle) (notes []grammar.Note) {
	connections, lines := []grammar.Connection{oracle.Connection}, []string{"oracle", "downstream"}
	if oracle.Downstream != nil {
		connections = append(connections, oracle.Downstream.Connection)
	}
	addresses := make([][]address, len(connections))
	for i, c := range connections {
		var err error
		if addresses[i], err = parseConnect(c.Connect); err != nil || protect(addresses[i], c) != nil {
			return nil
		}
	}
	all := slices.Concat(addresses...)
	secure := slices.IndexFunc(all, func(a address) bool { return a.secure })
	for i, c := range connections {
		for _, a := range addresses[i] {
			var harm string
			switch {
			case a.secure:
				continue
			case secure >= 0:
				harm = fmt.Sprintf("with the same user and password that TLS protects on the way to %s", all[secure])
			case a.byName:
				harm = "so SSL_SERVER_DN_MATCH has no effect"
			default:
				continue
			}
			notes = append(notes, grammar.Note{At: c.At, Text: fmt.Sprintf("%s is reached without TLS, %s; set %s~tls", a, harm, lines[i])})
		}
	}
	return notes
}
