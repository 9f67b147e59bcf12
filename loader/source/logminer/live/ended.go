package live

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/redoload/redoload/loader/change"
)

// ended is a look at GV$TRANSACTION. A transaction that had been mined before it
// and is not listed has ended; once mining passes scn without its end, that was missed.
type ended struct {
	minedBefore uint64
	open        map[change.XID]uint64
	scn         uint64
}

// lookForEnded looks when the oldest open transaction holds back the point to mine again from.
func (s *Source) lookForEnded(ctx context.Context) error {
	oldest, _, open := s.pipeline.Oldest()
	if !open || oldest.SCN >= s.fed.from || s.ended != nil || s.history != nil {
		return nil
	}
	db, err := s.tables.Get(ctx)
	if err != nil {
		return err
	}
	listed, err := db.Transactions(ctx)
	if err != nil {
		return err
	}
	now, err := db.Status(ctx)
	if err == nil && !now.Standby {
		s.ended = &ended{minedBefore: s.fed.from, open: listed, scn: now.SCN}
	}
	return err
}

func (s *Source) forgetEnded() error {
	look := s.ended
	if look == nil || s.fed.SCN < look.scn {
		return nil
	}
	for s.ended = nil; ; {
		oldest, xid, open := s.pipeline.Oldest()
		if _, listed := look.open[xid]; !open || listed || oldest.SCN >= look.minedBefore {
			return nil
		}
		if err := s.seam.Forget(s.pipeline, xid, look.scn); err != nil {
			return err
		}
		slog.Debug(fmt.Sprintf("transaction %s, seen at SCN %d, has ended without a row that says so", xid, oldest.SCN))
	}
}
