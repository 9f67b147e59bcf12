package grammar

import (
	"cmp"
	"net"
	"strconv"
	"strings"
)

// Metrics says where a run serves them.
type Metrics struct {
	// Address is HOST:PORT, or empty for nowhere.
	Address string
	At      Place
}

func metricsDirective() directive {
	return directive{
		keywords: "Metrics", fields: []field{{name: "HOST:PORT", read: listenAddress}},
		meaning:   "A run serves [`/metrics` and `/health`](monitoring.md#metrics) there. With `:PORT` or `PORT` alone, on loopback only.",
		otherwise: "none are served",
		set:       func(d *draft, l *line) { d.Metrics = Metrics{Address: arg[string](l, 0), At: l.place()} },
	}
}

func listenAddress(v value) (any, *mistake) {
	text := v.word()
	if !strings.Contains(text, ":") {
		text = ":" + text
	}
	host, port, err := net.SplitHostPort(text)
	if number, bad := strconv.ParseUint(port, 10, 16); err != nil || bad != nil || number == 0 || strings.ContainsAny(host, " /") {
		return nil, v.mistakef("HOST:PORT must be such as :9161, 0.0.0.0:9161 or [::1]:9161, with a port from 1 to 65535, not %s", v)
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), nil
}
