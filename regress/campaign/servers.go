package main

import (
	"sync"
	"testing"

	"github.com/redoload/redoload/regress/dbrig"
	"github.com/redoload/redoload/regress/kafkarig"
)

// server is a real one. The zero value is none.
type server int

const (
	kafka server = iota + 1
	postgres
	mariaDB
)

// servers start when a round first needs them, and last for the campaign.
type servers struct {
	kafka             func() *kafkarig.Broker
	postgres, mariaDB func() *dbrig.Server
	turns             [mariaDB + 1]sync.RWMutex
}

func newServers(t testing.TB) *servers {
	return &servers{
		kafka:    sync.OnceValue(func() *kafkarig.Broker { return kafkarig.Start(t) }),
		postgres: sync.OnceValue(func() *dbrig.Server { return dbrig.Postgres(t) }),
		mariaDB:  sync.OnceValue(func() *dbrig.Server { return dbrig.MariaDB(t) }),
	}
}

// reserve gives a round the servers that it restarts for itself, so that no other meets a fault that is not in its plan.
func (s *servers) reserve(r *round) {
	for which := kafka; which <= mariaDB; which++ {
		from, to, turn := r.from.server == which, r.to.server == which, &s.turns[which]
		if from && r.has(restart(atSource).name) || to && r.has(restart(atTarget).name) {
			turn.Lock()
			r.t.Cleanup(turn.Unlock)
		} else if from || to {
			turn.RLock()
			r.t.Cleanup(turn.RUnlock)
		}
	}
}

// broker is the Kafka of one end of a round.
type broker struct {
	*kafkarig.Admin
	t testing.TB
	// real is nil for kfake.
	real *kafkarig.Broker
}

func (r *round) broker() broker {
	if r.campaign.fakeKafka {
		return broker{Admin: kafkarig.NewAdmin(r.t, kafkarig.Fake(r.t))}
	}
	shared := r.campaign.servers.kafka()
	return broker{kafkarig.NewAdmin(r.t, shared.Address), r.t, shared}
}

func (b broker) crash()    { b.real.Kill() }
func (b broker) comeBack() { b.real.Restart(b.t) }
