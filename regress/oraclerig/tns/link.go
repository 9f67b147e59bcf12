package tns

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The types of packet.
const (
	packetConnect  = 1
	packetAccept   = 2
	packetRefuse   = 4
	packetRedirect = 5
	packetData     = 6
	packetMarker   = 12
)

// The types of marker.
const (
	markerBreak = 1
	markerReset = 2
)

const (
	headerSize     = 8
	dataFlagsSize  = 2
	packetSize     = 32767
	networkVersion = 314
	flagGoodbye    = 0x40
)

var errProtocol = errors.New("the client does not follow the protocol")

// link is the packet layer of a connection.
type link struct {
	reader *bufio.Reader
	writer *bufio.Writer
	// data carries the contents of data packets, and resets the client's answers to a break.
	data   chan []byte
	resets chan struct{}

	mu sync.Mutex
	// cancelled says that the client has cancelled its latest request, and cancel ends the call that runs.
	cancelled bool
	cancel    context.CancelFunc
}

func newLink(stream io.ReadWriter) *link {
	return &link{
		reader: bufio.NewReader(stream), writer: bufio.NewWriterSize(stream, 4*packetSize),
		data: make(chan []byte), resets: make(chan struct{}, 1),
	}
}

func (l *link) readPacket() (kind byte, body []byte, err error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(l.reader, header[:]); err != nil {
		return 0, nil, err
	}
	size := int(binary.BigEndian.Uint16(header[:])) - headerSize
	kind = header[4]
	if size < dataFlagsSize || kind != packetConnect && kind != packetData && kind != packetMarker {
		return 0, nil, errProtocol
	}
	body = make([]byte, size)
	_, err = io.ReadFull(l.reader, body)
	return kind, body, err
}

// writePacket only buffers. A failure to write shows at the flush.
func (l *link) writePacket(kind byte, head, body []byte) {
	header := [headerSize]byte{4: kind}
	binary.BigEndian.PutUint16(header[:], uint16(headerSize+len(head)+len(body)))
	_, _ = l.writer.Write(header[:])
	_, _ = l.writer.Write(head)
	_, _ = l.writer.Write(body)
}

func (l *link) send(m message) error {
	for part := range slices.Chunk(m, packetSize-headerSize-dataFlagsSize) {
		l.writePacket(packetData, []byte{0, 0}, part)
	}
	return l.writer.Flush()
}

// accept plays the listener, and returns the service or SID that was asked for.
func (l *link) accept(o Options) (service string, err error) {
	const lengthAt, textAt = 24 - headerSize, 70 - headerSize
	kind, body, err := l.readPacket()
	if err != nil || kind != packetConnect || len(body) < textAt {
		return "", errors.Join(errProtocol, err)
	}
	descriptor := body[textAt:]
	if len(descriptor) < int(binary.BigEndian.Uint16(body[lengthAt:])) {
		if _, descriptor, err = l.readPacket(); err != nil {
			return "", err
		}
	}
	if m := regexp.MustCompile(`(?i)\(\s*(?:SERVICE_NAME|SID)\s*=\s*([^)\s]*)`).FindSubmatch(descriptor); m != nil {
		service = string(m[1])
	}
	switch {
	case o.Redirect != "":
		l.writePacket(packetRedirect, binary.BigEndian.AppendUint16(nil, uint16(len(o.Redirect))), []byte(o.Redirect))
	case len(o.Services) > 0 && !slices.ContainsFunc(o.Services, func(s string) bool { return strings.EqualFold(s, service) }):
		const refusal = "(DESCRIPTION=(ERR=12514))"
		l.writePacket(packetRefuse, []byte{0, 0, 0, byte(len(refusal))}, []byte(refusal))
	default:
		var accept [32]byte
		for at, value := range map[int]uint16{8: networkVersion, 12: packetSize, 14: packetSize, 20: uint16(len(accept))} {
			binary.BigEndian.PutUint16(accept[at:], value)
		}
		accept[22], accept[23] = 0x04, 0x08 // no negotiation of native encryption
		l.writePacket(packetAccept, nil, accept[headerSize:])
		return service, l.writer.Flush()
	}
	return "", errors.Join(fmt.Errorf("%s is not served here", service), l.writer.Flush())
}

// receive reads until the client goes. It runs beside the calls, so that a cancel reaches them.
func (l *link) receive(ctx context.Context) {
	defer close(l.data)
	for {
		kind, body, err := l.readPacket()
		switch {
		case err != nil || kind == packetConnect || kind == packetData && body[1]&flagGoodbye != 0:
			return
		case kind == packetData:
			l.setCancelled(false) // a cancel that came after its reply must not hit this request
			select {
			case l.data <- body[dataFlagsSize:]:
			case <-ctx.Done():
				return
			}
		case body[len(body)-1] == markerReset:
			select {
			case l.resets <- struct{}{}:
			default:
			}
		default:
			l.setCancelled(true)
		}
	}
}

func (l *link) setCancelled(cancelled bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cancelled = cancelled; cancelled && l.cancel != nil {
		l.cancel()
	}
}

// onCancel names what a cancel ends, or nil, and reports whether there has been one.
func (l *link) onCancel(cancel context.CancelFunc) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cancel = cancel; l.cancelled && cancel != nil {
		cancel()
	}
	return l.cancelled
}

// reset is the exchange of markers that comes before the answer to a cancel.
func (l *link) reset(ctx context.Context) error {
	l.writePacket(packetMarker, nil, []byte{1, 0, markerBreak})
	l.writePacket(packetMarker, nil, []byte{1, 0, markerReset})
	if err := l.writer.Flush(); err != nil {
		return err
	}
	select {
	case <-l.resets:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
