package redo

import (
	"context"
	"errors"
	"io"

	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// stretch is some write groups of a log, checked and sorted.
type stretch struct {
	logfile.Batch
	log *archive
	// last says that the log has no more.
	last bool
	// err is the fault that follows the groups.
	err error
}

// prefetch reads logs on a goroutine of its own, so that reading and checksums
// overlap with decoding. A stretch goes back to spare when it has been used.
type prefetch struct {
	ready, spare chan *stretch
	cancel       context.CancelFunc
	checksums    bool
}

func startPrefetch(s start, checksums bool) *prefetch {
	const stretches = 4
	ctx, cancel := context.WithCancel(context.Background())
	p := &prefetch{
		ready: make(chan *stretch, stretches), spare: make(chan *stretch, stretches),
		cancel: cancel, checksums: checksums,
	}
	for range stretches {
		p.spare <- new(stretch)
	}
	go func() {
		defer close(p.ready)
		want := s.from
		for i := range s.logs {
			if !p.readLog(ctx, &s.logs[i], want) {
				return
			}
			want = after(s.logs[i].Header)
		}
	}()
	return p
}

// readLog reports whether the log was read to its end.
func (p *prefetch) readLog(ctx context.Context, log *archive, want place) bool {
	var reader *logfile.Reader
	err := checkNext(want, log.Header)
	if err == nil {
		if reader, err = logfile.Open(log.Header, want.Block, p.checksums); err == nil {
			defer reader.Close()
		}
	}
	for {
		var next *stretch
		select {
		case next = <-p.spare:
		case <-ctx.Done():
			return false
		}
		if next.Groups = next.Groups[:0]; err == nil {
			err = reader.Read(&next.Batch)
		}
		// What an abandoned incarnation wrote past the branch is not read, so it need not be whole.
		if n := len(next.Groups); errors.Is(err, io.EOF) || n > 0 && next.Groups[n-1].SCN >= log.until {
			next.log, next.last, next.err = log, true, nil
			p.ready <- next
			return true
		}
		next.log, next.last, next.err = log, false, err
		p.ready <- next
		if err != nil {
			return false
		}
	}
}

// stop ends the goroutine and waits for it.
func (p *prefetch) stop() {
	p.cancel()
	for range p.ready { // drains until the goroutine closes it
	}
}
