package kafka

import (
	"context"
	"fmt"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// laneConfig gives each lane but the first a producer and a position topic of its own. In a
// common topic, the open transaction of a lane that was killed would hide the others' positions.
func laneConfig(plan *grammar.Plan) grammar.Kafka {
	config := plan.Output.Kafka
	if lane := plan.Parallel.Lane; lane > 1 {
		config.TransactionalID += fmt.Sprint(".lane", lane)
		config.PositionTopic += fmt.Sprint(".lane", lane)
	}
	return config
}

func (t *Target) laneRights() []string {
	if t.lanes <= 1 {
		return nil
	}
	return []string{fmt.Sprintf("for each lane N from 2 to %d, the same on topic %s.laneN and transactional id %s.laneN",
		t.lanes, t.config.PositionTopic, t.config.TransactionalID)}
}

// lookout is a client with what it has read of a position topic. Lanes look at each other's often, and each look reads only what is new.
type lookout struct {
	client *client
	found  contents
	// next is the offset after the last message in found, and end where the topic ended when it was last read in full.
	next, end int64
}

func (t *Target) closeLookout() {
	if t.lookout != nil {
		t.lookout.client.close()
		t.lookout = nil
	}
}

// Spread implements change.Sharer.
func (*Target) Spread(*change.Map) change.Spread { return change.ByKey }

// Join implements change.Sharer. Lane 1 has checked the keys' schemas, and knows what the operator has accepted.
func (t *Target) Join(ctx context.Context, maps []*change.Map) error {
	t.memory.Keys = keySchemas{}
	return t.Prepare(ctx, maps)
}
