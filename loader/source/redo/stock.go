package redo

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// stock keeps track of the logs at hand while they come, change and go. The threads' readers share it.
type stock struct {
	settings grammar.Redo
	history  atomic.Pointer[history]
	// highest is above the SCN of all that has been read, in any thread.
	highest atomic.Uint64

	mutex sync.Mutex
	// identity is the newest that the position or a log has shown.
	identity change.Identity
	files    map[string]*stocked
	online   []*stocked
	// due is when the folders are to be listed again.
	due time.Time
}

// stocked is a file, and what its header gave.
type stocked struct {
	entry
	header *logfile.Header
	err    error
	online bool
}

// first lists the logs for the start of a run. Without a cursor,
// it gives a file that is being written a moment, and under --follow waits for a log.
func (s *stock) first(ctx context.Context, resuming bool) (*history, error) {
	for began, told := time.Now(), false; ; {
		h, err := s.list()
		if err != nil {
			return nil, err
		}
		files, live := h.files, s.settings.Follow || h.online
		if files.bare != nil && !live {
			return nil, files.bare
		}
		if files.bare != nil && !h.online && !told {
			slog.Warn(change.Headline(files.bare) + "; waiting for logs to arrive there")
			told = true
		}
		unsettled := live && len(files.Unreadable) > 0 && time.Since(began) < moment
		if empty := len(files.Logs)+len(files.Unreadable) == 0; resuming || !unsettled && (!empty || !s.settings.Follow) {
			return h, nil
		} else if empty {
			began = time.Now()
		}
		if !sleep(ctx, 100*time.Millisecond) {
			return nil, ctx.Err()
		}
	}
}

// latest returns the logs as they were last seen.
func (s *stock) latest() *history { return s.history.Load() }

// list goes through the folders. It reads only the headers that may have changed.
func (s *stock) list() (*history, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.listLocked()
}

// glance lists the folders if that is due, and no other reader is at it.
func (s *stock) glance() (*history, error) {
	if !s.mutex.TryLock() {
		return s.latest(), nil
	}
	defer s.mutex.Unlock()
	if time.Now().Before(s.due) {
		return s.latest(), nil
	}
	return s.listLocked()
}

// look is a glance that also reads the online logs' headers, and so sees a log switch at once.
func (s *stock) look() (*history, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	same := time.Now().Before(s.due)
	for i := 0; same && i < len(s.online); i++ {
		same = !s.read(s.online[i])
	}
	if same {
		return s.latest(), nil
	}
	return s.listLocked()
}

func (s *stock) listLocked() (*history, error) {
	began, before := time.Now(), s.files
	s.files, s.online = make(map[string]*stocked, len(before)), nil
	files, err := find(s.settings.Paths, func(now entry) (*logfile.Header, error) {
		if file := s.files[now.path]; file != nil {
			return file.header, file.err
		}
		file := before[now.path]
		if file == nil {
			file = &stocked{entry: now}
		}
		was := file.info
		if file.entry = now; file.online || file.header == nil && !errors.Is(file.err, logfile.ErrNotLog) ||
			was.Size() != now.info.Size() || !was.ModTime().Equal(now.info.ModTime()) || began.Sub(was.ModTime()).Abs() < 2*time.Second {
			s.read(file)
		}
		if s.files[now.path] = file; file.online {
			s.online = append(s.online, file)
		}
		return file.header, file.err
	})
	// However many files there are, listing takes a small share of the time.
	s.due = time.Now().Add(min(max(250*time.Millisecond, 50*time.Since(began)), 5*time.Second))
	if err != nil {
		return nil, err
	}
	h, err := newHistory(files, s.identity)
	if err != nil {
		return nil, err
	}
	h.online, s.identity = len(s.online) > 0, h.identity
	s.history.Store(h)
	return h, nil
}

// read reads a file's header, and reports whether that has changed. If not, the Header stays the same one.
func (s *stock) read(file *stocked) bool {
	read := logfile.ReadHeader
	if file.online {
		read = logfile.ReadOnlineHeader
	}
	header, err := read(file.path, s.settings.Checksums)
	if header != nil && file.header != nil && *header == *file.header {
		return false
	}
	changed := header != nil || file.header != nil
	// A header that cannot be read may be one that is just being written, so the file stays what it was.
	if file.header, file.err = header, err; header != nil {
		file.online = header.Online
	} else if errors.Is(err, logfile.ErrUnused) {
		file.online = true
	}
	return changed
}

// saw notes that the database has gone through all SCNs below one.
func (s *stock) saw(scn uint64) {
	for highest := s.highest.Load(); scn > highest && !s.highest.CompareAndSwap(highest, scn); {
		highest = s.highest.Load()
	}
}
