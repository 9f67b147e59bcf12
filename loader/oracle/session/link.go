package session

import (
	"context"
	"time"
)

// Link is a session that is opened on demand, and again after it has broken.
type Link struct {
	Database *Database
	Where    Where
	// Retry repeats a step after a passing fault. Only Do needs it.
	Retry func(context.Context, func() error) error
	// Session is what Get has last returned, or nil, and Opened when that logged in.
	Session *Session
	Opened  time.Time
}

// Get returns a session that is not known to be broken.
func (l *Link) Get(ctx context.Context) (*Session, error) {
	if l.Session != nil && !l.Session.Broken() {
		return l.Session, nil
	}
	l.Drop()
	opened, err := l.Database.Connect(ctx, l.Where)
	if err != nil {
		return nil, err
	}
	l.Session, l.Opened = opened, time.Now()
	return opened, nil
}

// Do runs work that only reads, as often as it must.
func (l *Link) Do(ctx context.Context, work func(*Session) error) error {
	return l.Retry(ctx, func() error {
		s, err := l.Get(ctx)
		if err != nil {
			return err
		}
		return work(s)
	})
}

// Drop ends the session, if there is one.
func (l *Link) Drop() {
	if l.Session != nil {
		_ = l.Session.Close() // it has written nothing
		l.Session = nil
	}
}
