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

// Spread implements change.Sharer.
func (*Target) Spread(*change.Map) change.Spread { return change.ByKey }

// Join implements change.Sharer. Lane 1 has checked the keys' schemas, and knows what the operator has accepted.
func (t *Target) Join(ctx context.Context, maps []*change.Map) error {
	t.memory.Keys = keySchemas{}
	return t.Prepare(ctx, maps)
}
