// Package kafka sends rows to Kafka topics, one message for each change, in the
// partition that Java's producer would choose for the row's key. The three
// models differ in whether a checkpoint is a Kafka transaction, and in where its
// position is kept.
package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/broker"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/state"
	"github.com/redoload/redoload/targets/kafka/registry"
)

// Target is a change.Target for one Kafka cluster.
type Target struct {
	loader   string
	at       grammar.Place
	config   grammar.Kafka
	messages grammar.Messages
	spillDir string
	settings *broker.Settings
	registry *registry.Client
	// untested is what Probe could not see.
	untested []string
	// patience is how long one try waits for a broker that gives no sign of progress.
	patience time.Duration
	// longest is the age at which a Kafka transaction is committed within a source transaction.
	longest time.Duration
	// lanes above 1 rule that out: a piece could not be taken back for lane 1 to send alone.
	lanes int
	// beatTopic is empty unless heartbeats have a topic of their own.
	beatTopic string
	// lookout is what Peek keeps under lanes, or nil.
	lookout *lookout

	client *client
	sender sender
	// store holds the position, or under ExactlyOnce, positions does.
	store     *state.Store
	positions *positionTopic
	mode      change.OpenMode
	memory    memory
	// stored is the position as last committed, or nil.
	stored *change.Position
	// counted is when the topics' partitions were last counted.
	counted time.Time
	// revived says that a producer has timed out since the last commit.
	revived bool

	// written is what Write has sent for this checkpoint.
	written []change.Rows
	// pending is a checkpoint whose commit has begun, until its outcome is known.
	pending *checkpoint
	// doubted is the last one sent to the position topic, until it is known whether it is there.
	doubted *checkpoint
}

// memory is the target's share of the position.
type memory struct {
	Cluster string `json:"cluster"`
	// Partitions holds each topic's count, which decides where a key goes.
	Partitions map[string]int `json:"partitions,omitempty"`
	Keys       keySchemas     `json:"keys,omitzero"`
	// Queue is set only by the format Native.
	Queue queueMemory `json:"queue,omitzero"`
}

// New returns the target of a plan, without connecting.
func New(plan *grammar.Plan) (*Target, error) {
	config := laneConfig(plan)
	settings, err := broker.New(plan.Name, plan.Output)
	if err != nil {
		return nil, err
	}
	t := &Target{loader: plan.Name, at: plan.Output.At, config: config, settings: settings, patience: 10 * time.Second}
	if err := settings.Check(t.transactionalID()); err != nil {
		return nil, change.Errorf(change.Misconfigured, "%s: %w", t.at, err)
	}
	if config.Model != grammar.ExactlyOnce {
		t.store = state.NewStore(plan.State)
	} else if flaw := flaw(config.PositionTopic); flaw != "" {
		return nil, change.Errorf(change.Misconfigured, "%s: the position topic %q %s", t.at, config.PositionTopic, flaw).
			WithCure("name another with kafka~position_topic~NAME")
	} else {
		t.positions = newPositionTopic(config.PositionTopic, plan.Name)
	}
	if plan.Output.Messages.Format == grammar.Avro {
		if t.registry, err = newRegistry(settings.Registry(), config.Registry); err != nil {
			return nil, err
		}
	}
	t.messages, t.spillDir, t.lanes = plan.Output.Messages, plan.State, plan.Parallel.Lanes
	t.longest, t.counted, t.beatTopic = settings.TransactionTimeout/2, time.Now(), beatTopicOf(plan)
	t.sender = newSender(plan, func(m *change.Map) string { return clean(t.spell(m)) })
	return t, nil
}

func (t *Target) transactionalID() string {
	if t.config.Model == grammar.Flush {
		return ""
	}
	return t.config.TransactionalID
}

// connect keeps the client that it has: a new one would fence again, and might
// shut out a successor.
func (t *Target) connect() (err error) {
	if t.client == nil {
		t.client, err = t.dial(t.transactionalID())
	}
	return err
}

// Open implements change.Keeper.
func (t *Target) Open(ctx context.Context, mode change.OpenMode) (change.Stored, error) {
	if err := t.connect(); err != nil {
		return change.Stored{}, err
	}
	cluster, err := t.client.clusterID(ctx)
	if err != nil {
		return change.Stored{}, err
	}
	var stored change.Stored
	if t.positions != nil {
		stored, err = t.openPositionTopic(ctx, mode)
	} else {
		stored, err = t.store.Open(mode)
	}
	if err != nil {
		return change.Stored{}, err
	}
	if err := t.recall(stored.Position, cluster, mode); err != nil {
		return change.Stored{}, err
	}
	t.stored = t.trusted(stored.Position)
	t.forget()
	// With a local position this comes last, so that nobody on a wrong cluster is fenced.
	if err := t.client.fence(ctx); err != nil {
		return change.Stored{}, err
	}
	return stored, nil
}

// trusted returns a copy of the position, without its marks if the operator is replacing it.
func (t *Target) trusted(position *change.Position) *change.Position {
	if position == nil {
		return nil
	}
	if position = new(*position); t.mode == change.Replace {
		position.Split = nil
	}
	return position
}

// recall takes up what an earlier run noted in the position.
func (t *Target) recall(position *change.Position, cluster string, mode change.OpenMode) error {
	t.mode, t.memory = mode, memory{Cluster: cluster, Partitions: map[string]int{}}
	if position == nil || len(position.Target) == 0 {
		return nil
	}
	before := memory{Partitions: map[string]int{}}
	err := json.Unmarshal(position.Target, &before)
	switch {
	case err == nil && before.Cluster == cluster && before.Partitions != nil:
		if t.memory = before; t.messages.Format != grammar.Native {
			t.memory.Queue = queueMemory{} // the stream would lack what is sent meanwhile
		}
		t.memory.Keys.MayChange = before.Keys.MayChange || mode != change.Resume && before.Keys.IDs != nil
	case mode != change.Resume:
	case err != nil:
		return change.DamagedPosition(t.Home(), err)
	default:
		return change.Stopf("the position was made for Kafka cluster %q, but %s is cluster %q", before.Cluster, t.client.brokers, cluster).
			WithCure(`correct kafka~connect; or go on here, without the earlier messages, with "redoload position FILE --accept"; ` +
				`or start again with "redoload position FILE --reset"`)
	}
	return nil
}

// Peek implements change.Keeper.
func (t *Target) Peek(ctx context.Context) (change.Stored, error) {
	if t.positions == nil {
		return t.store.Peek()
	}
	if t.lookout == nil {
		c, err := t.dial("")
		if err != nil {
			return change.Stored{}, err
		}
		t.lookout = &lookout{client: c, found: contents{}}
	}
	stored, err := t.positions.peek(ctx, t.lookout)
	if err != nil || t.lanes <= 1 {
		t.closeLookout()
	}
	return stored, err
}

// Close implements change.Target.
func (t *Target) Close() error {
	t.closeLookout()
	if t.client != nil {
		if t.pending == nil {
			// Consumers wait behind an open transaction. If this fails, the
			// broker or the next run aborts it.
			ctx, cancel := context.WithTimeout(context.Background(), t.patience/5)
			_ = t.client.end(ctx, "abort the transaction", t.client.producer.AbortTransaction)
			cancel()
		}
		t.client.close()
		t.client = nil
	}
	return t.sender.close()
}

// errNotOpen is a mistake of the caller.
func errNotOpen() error { return errors.New("the Kafka target is not open") }
