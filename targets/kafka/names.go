package kafka

import (
	"fmt"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/targets/format"
)

const maxTopicName = 249

// Home implements change.Layout.
func (t *Target) Home() string {
	if t.config.Model == grammar.ExactlyOnce {
		return fmt.Sprintf("topic %s (Kafka, ExactlyOnce)", t.config.PositionTopic)
	}
	return fmt.Sprintf("the state folder (Kafka, %s)", t.config.Model)
}

// Destinations implements change.Layout.
func (t *Target) Destinations(maps []*change.Map) ([]string, error) {
	specs, err := t.specs(maps, nil)
	if err != nil {
		return nil, err
	}
	for _, spec := range specs {
		if _, err := format.New(spec); err != nil {
			return nil, err
		}
	}
	names, err := t.topicNames(maps)
	for i := range names {
		names[i] = "topic " + names[i] + format.Describe(t.messages) + format.DescribeKey(t.messages, maps[i])
	}
	return names, err
}

// topicNames returns each map's topic. Maps share one only where kafka~Topic
// spells the same name for them.
func (t *Target) topicNames(maps []*change.Map) ([]string, error) {
	type claim struct {
		spelled string
		by      *change.Map
	}
	mistake := func(text string, args ...any) error {
		return change.Errorf(change.Misconfigured, "%s: %w", t.at, fmt.Errorf(text, args...)).
			WithCure("name the topics differently with kafka~Topic or MapTable, or leave a table out with Exclude")
	}
	names, claims := make([]string, len(maps)), map[string]claim{}
	for i, m := range maps {
		spelled := t.spell(m)
		name := clean(spelled)
		first, claimed := claims[fold(name)]
		switch {
		case flaw(name) != "":
			return nil, mistake("topic %q for %s %s", name, m.Label(), flaw(name))
		case t.config.Model == grammar.ExactlyOnce && fold(name) == fold(t.config.PositionTopic):
			return nil, mistake("topic %s for %s clashes with the position topic %s", name, m.Label(), t.config.PositionTopic)
		case claimed && first.spelled != spelled:
			return nil, mistake("topic %s for %s clashes with topic %s for %s: a character that Kafka does not allow becomes _, "+
				"and Kafka does not tell . from _", name, m.Label(), clean(first.spelled), first.by.Label())
		}
		names[i], claims[fold(name)] = name, claim{spelled, m}
	}
	return names, nil
}

func (t *Target) spell(m *change.Map) string {
	var name strings.Builder
	for _, part := range t.config.Topic {
		switch part.Kind {
		case grammar.TopicText:
			name.WriteString(part.Text)
		case grammar.TopicTableName:
			name.WriteString(m.Source.Name)
		case grammar.TopicSchemaName:
			name.WriteString(m.Source.Owner)
		case grammar.TopicTargetName:
			name.WriteString(m.Target)
		case grammar.TopicLoaderName:
			name.WriteString(t.loader)
		}
	}
	return name.String()
}

// clean puts _ in place of each character that a topic's name may not hold.
func clean(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, name)
}

// fold gives the same text for names that cannot both exist in one cluster.
func fold(name string) string { return strings.ReplaceAll(name, ".", "_") }

// flaw says why Kafka would refuse a name, or returns "".
func flaw(name string) string {
	switch {
	case name != clean(name):
		return "may hold only the characters A-Z a-z 0-9 . _ -"
	case name == "" || name == "." || name == "..":
		return "is not a name that Kafka allows"
	case len(name) > maxTopicName:
		return fmt.Sprintf("has %d characters, and Kafka allows %d", len(name), maxTopicName)
	}
	return ""
}
