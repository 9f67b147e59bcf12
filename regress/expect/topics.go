package expect

import (
	"fmt"
	"hash/maphash"
	"iter"

	"github.com/redoload/redoload/regress/model"
)

// Topics checks keyed messages: each change exactly once, and each key's in order.
// The workload must change no key.
type Topics struct {
	seed maphash.Seed
	// due holds, for each key, the hashes of the messages that are still to come.
	due map[string][]uint64
	// left counts them.
	left int
}

// NewTopics returns a checker that expects the changes.
func NewTopics(changes iter.Seq[model.Change]) *Topics {
	t := &Topics{seed: maphash.MakeSeed(), due: map[string][]uint64{}}
	for c := range changes {
		key, hash := t.digest(Of(c))
		t.due[key] = append(t.due[key], hash)
		t.left++
	}
	return t
}

func (t *Topics) digest(m Message) (key string, hash uint64) {
	m.ID, m.CommitTime = "", m.CommitTime.UTC()
	return fmt.Sprint(m.Schema, ".", m.Table, m.Key), maphash.String(t.seed, fmt.Sprintf("%v", m))
}

// Next takes a message. Those of one partition must come in their order.
func (t *Topics) Next(text []byte) error {
	m, err := Parse(text)
	if err != nil {
		return err
	}
	key, hash := t.digest(m)
	if len(t.due[key]) == 0 || t.due[key][0] != hash {
		return fmt.Errorf("this is not the next change of its key, so one is repeated, lost, wrong or out of order: %s", text)
	}
	t.due[key] = t.due[key][1:]
	t.left--
	return nil
}

// End checks that no change is missing.
func (t *Topics) End() error {
	if t.left > 0 {
		return fmt.Errorf("%d changes are missing", t.left)
	}
	return nil
}
