package format

import "fmt"

// A heartbeat has the key and the value of Debezium's own, which are no envelope. The value adds the SCN.
const (
	debeziumBeatKey = `{"type":"struct","fields":[{"type":"string","optional":false,"field":"serverName"}],` +
		`"optional":false,"name":"io.debezium.connector.common.ServerNameKey"}`
	debeziumBeatValue = `{"type":"struct","fields":[{"type":"int64","optional":false,"field":"ts_ms"},` +
		`{"type":"string","optional":true,"field":"op"},{"type":"string","optional":true,"field":"scn"}],` +
		`"optional":false,"name":"io.debezium.connector.common.Heartbeat"}`
)

func (e *debeziumEncoder) appendBeatKey(dst []byte) []byte {
	return e.appendWrapped(dst, debeziumBeatKey, `{"serverName":`+quote(e.options.Name)+`}`)
}

func (e *debeziumEncoder) appendBeat(dst []byte, m *Message) []byte {
	commit := m.Row.Commit
	return e.appendWrapped(dst, debeziumBeatValue, fmt.Sprintf(`{"ts_ms":%d,"op":"%s","scn":"%d"}`, max(commit.Time.UnixMilli(), 0), m.Op, commit.SCN))
}

func (e *debeziumEncoder) appendWrapped(dst []byte, schema, payload string) []byte {
	if e.options.Bare {
		return append(dst, payload...)
	}
	return append(dst, `{"schema":`+schema+`,"payload":`+payload+`}`...)
}
