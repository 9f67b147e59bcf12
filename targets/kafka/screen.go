package kafka

import (
	"context"
	"errors"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/targets/format"
)

// TakesBack implements change.Screener.
func (t *Target) TakesBack() bool { return t.config.Model != grammar.Flush }

// Screen implements change.Screener. It finds what can be told without the broker.
func (t *Target) Screen(_ context.Context, rows change.Rows, rejected func(error) bool) error {
	s := &t.sender
	s.limitValue()
	try := func(m *format.Message) (err error) {
		if m.Row.Map != s.current {
			if err := s.follow(m.Row.Map); err != nil {
				return err
			}
		}
		if topic := s.route.topic; !s.messages.PerTransaction {
			err = s.encode(topic, m)
		} else {
			topic.open.ready(topic.bundler)
			err = s.extend(topic, m, false)
			topic.bundler.Reset()
			topic.open.empty()
		}
		if errors.Is(err, tooLarge{}) {
			return s.rejectLarge(m)
		}
		return err
	}
	return format.Screen(rows, rejected, func(row change.Rows) error { return s.scan(row, try) })
}
