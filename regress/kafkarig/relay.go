package kafkarig

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Request is one that a client has sent to a Relay.
type Request struct {
	Key   kmsg.Key
	Bytes []byte
}

// Judge sees each request before the broker does, and may take its time. Without
// pass, the connection is cut. answered may be nil; it is called when the broker has
// answered, and can cut the connection before the client hears of it. Connections call
// a Judge side by side.
type Judge func(Request) (pass bool, answered func() (pass bool))

// Relay stands between clients and a plain one-node broker until the test ends, and returns its own address.
func Relay(t testing.TB, broker string, judge Judge) string {
	listener := reservePort(t)
	address := listener.Addr().String()
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client, broker, address, judge)
		}
	}()
	return address
}

// relay takes one request at a time, as the broker does.
func relay(client net.Conn, broker, own string, judge Judge) {
	defer client.Close()
	server, err := net.Dial("tcp", broker)
	if err != nil {
		return
	}
	defer server.Close()
	for request := readFrame(client); request != nil; request = readFrame(client) {
		pass, answered := judge(Request{kmsg.Key(binary.BigEndian.Uint16(request[4:])), request})
		if !pass {
			return
		}
		_, _ = server.Write(request) // after a failure there is no answer
		answer := readFrame(server)
		if answer == nil || answered != nil && !answered() {
			return
		}
		_, _ = client.Write(Readdress(answer, broker, own))
	}
}

// Readdress puts a proxy's address in a broker's answer. A client would go straight to the one that the broker gives.
func Readdress(answer []byte, broker, proxy string) []byte {
	return bytes.ReplaceAll(answer, onWire(broker), onWire(proxy))
}

func onWire(address string) []byte {
	parts := netip.MustParseAddrPort(address)
	return binary.BigEndian.AppendUint32([]byte(parts.Addr().String()), uint32(parts.Port()))
}

// readFrame returns a request or an answer with its length, or nil.
func readFrame(conn net.Conn) []byte {
	frame := make([]byte, 4)
	if _, err := io.ReadFull(conn, frame); err != nil {
		return nil
	}
	frame = append(frame, make([]byte, binary.BigEndian.Uint32(frame))...)
	if _, err := io.ReadFull(conn, frame[4:]); err != nil {
		return nil
	}
	return frame
}
