package queue

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"
)

// backlog is what a queue must still keep.
type backlog struct {
	bytes int64
	// laggards are the readers that need its oldest segment. Without any, its age keeps that.
	laggards []string
	// slowest is the last unit that all named readers have passed.
	slowest uint64
}

// Trim removes the segments that nothing keeps any more. Anyone may call it at any time; it leaves a copy of a queue alone.
func Trim(dir string) error {
	h, err := readHead(dir)
	if err == nil && h != nil {
		_, err = h.trim(dir)
	}
	return err
}

// Keeps reports whether a queue keeps its segments for a reader, and whether it ever removes one.
func Keeps(dir, reader string) (named, trimmed bool) {
	h, _ := readHead(dir) // only for a remark; reading the queue meets the same fault
	return h != nil && slices.Contains(h.Readers, reader), h != nil && (len(h.Readers) > 0 || h.Retain > 0)
}

// trim leaves the newest segment, so that a new reader always finds the tables. Once passed, that is no part of the backlog.
func (h *head) trim(dir string) (b backlog, err error) {
	all, err := visible(dir, h)
	if err != nil {
		return b, err
	}
	passed := make([]uint64, len(h.Readers))
	for i, name := range h.Readers {
		r, _ := readReceipt(dir, h.Stream.Stream, name)
		passed[i] = r.Unit
	}
	if len(passed) > 0 {
		b.slowest = slices.Min(passed)
	}
	kept := len(h.Readers) == 0 && h.Retain == 0
	for i, s := range all {
		info, err := os.Stat(s.path)
		if errors.Is(err, fs.ErrNotExist) && s.finished {
			continue // another has trimmed it
		} else if errors.Is(err, fs.ErrNotExist) {
			break // the writer has finished it, and trims after that
		} else if err != nil {
			return b, err
		}
		if !kept {
			last := h.lastUnit(dir, s, all[i+1:])
			for j, name := range h.Readers {
				if passed[j] < last {
					b.laggards = append(b.laggards, name)
				}
			}
			kept = s.number >= h.Segment || b.laggards != nil || time.Since(info.ModTime()) < h.Retain
		}
		if kept {
			b.bytes += info.Size()
		} else if i < len(all)-1 {
			if err := os.Remove(s.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return b, err
			}
		}
	}
	return b, nil
}

// lastUnit returns the number of a segment's last unit, or a higher one where that cannot be told.
func (h *head) lastUnit(dir string, s segment, later []segment) uint64 {
	if len(later) > 0 {
		if next, err := headerOf(dir, later[0]); err == nil && next.Queue == h.Stream.Stream && next.Segment > s.number {
			return next.First - 1
		}
	}
	return h.Stream.Unit
}
