package grammar

import (
	"slices"
	"strings"
)

const kafkaInput = "input~kafka"

// KafkaInput is a topic that another loader writes in the format Native, and the settings of the client that reads it.
type KafkaInput struct {
	Topic          string
	At             Place
	Brokers        []string
	Properties     []Property
	JavaProperties []Path
	// Login is the target's, where that is the same cluster.
	Login Login
}

func kafkaInputDirective() directive {
	topic := topicName()
	topic.name = "TOPIC"
	return directive{
		keywords: kafkaInput, rivals: true, fields: []field{topic},
		meaning: "Reads what another loader has sent to a [topic](kafka-queue.md) in the format `Native`, from the brokers of `kafka~connect`.",
		set: func(d *draft, l *line) {
			d.Input.Kind, d.Input.Kafka.Topic, d.Input.Kafka.At = InputKafka, arg[string](l, 0), l.place()
		},
	}
}

// readsKafka also holds for an input line with a mistake, so that the client's lines are not blamed for it.
func (d *draft) readsKafka() bool {
	l := d.first["input"]
	return l != nil && l.directive.keywords == kafkaInput
}

// finishKafkaInput comes before finishKafka, which may put other brokers in the output.
func (d *draft) finishKafkaInput() {
	in, out, l := &d.Input.Kafka, &d.Output.Kafka, d.line("input")
	in.Brokers, in.Properties, in.JavaProperties = out.Brokers, out.Properties, out.JavaProperties
	var own []string
	if d.Output.Kind != OutputKafka {
		*out = Kafka{}
	} else if own = arg[[]string](d.line("output"), 1); in.Brokers == nil {
		in.Brokers = own
	}
	if own == nil && d.lacks(kafkaConnect) {
		l.fail(mistakef(l.from, "no brokers are given; add kafka~connect~HOST:PORT"))
	}
	if d.Output.Kind == OutputKafka && (own == nil || slices.Equal(own, in.Brokers)) {
		in.Login = d.Output.Login
	}
}

// checkLoop refuses a loader that would write to the topic which it reads.
func (d *draft) checkLoop() {
	in, out, l := d.Input.Kafka, d.Output.Kafka, d.line("input")
	if slices.ContainsFunc(in.Brokers, func(broker string) bool { return slices.Contains(out.Brokers, broker) }) &&
		(in.Topic == out.FixedTopic(d.Name) || out.Model == ExactlyOnce && in.Topic == out.PositionTopic) {
		l.fail(l.field(0).mistakef("this loader would write to the topic that it reads; give it another with kafka~Topic or kafka~position_topic"))
	}
}

// FixedTopic returns the topic of all tables, or "" if its name depends on the table.
func (k Kafka) FixedTopic(loader string) string {
	if k.TopicPerTable() {
		return ""
	}
	var name strings.Builder
	for _, part := range k.Topic {
		if name.WriteString(part.Text); part.Kind == TopicLoaderName {
			name.WriteString(loader)
		}
	}
	return name.String()
}

// finishNative settles a topic that is a queue: one stream, which has each checkpoint once.
func (d *draft) finishNative() {
	k, output := &d.Output.Kafka, d.line("output")
	if l := d.soundLine(kafkaModel); l != nil && k.Model != ExactlyOnce {
		l.fail(l.field(0).mistakef("under %s a checkpoint may repeat, cut in another place, and readers of Native could not tell; write ExactlyOnce, or remove this line", k.Model))
	}
	if l := d.soundLine(kafkaTopic); l != nil && k.TopicPerTable() {
		l.fail(l.field(0).mistakef("Native keeps all tables in one topic, in commit order; name it with quoted text or LoaderName only"))
	}
	k.Model = ExactlyOnce
	if d.Output.Messages.PerTransaction {
		output.fail(output.field(2).mistakef("Native always keeps transactions whole, in messages of its own size; write record"))
	}
	if l := d.soundLine("kafka~create"); l != nil && k.Create && k.Partitions > 1 {
		d.note(l, l.from, "PARTITIONS has no effect on the format Native, whose topic has one")
	}
	k.Partitions = 1
	if l := d.soundLine("On_DDL"); l != nil && d.OnDDL == DDLIgnore {
		l.fail(mistakef(l.from, "the format Native must pass every DDL on; move this line to the loader that reads the topic"))
	}
	for _, keywords := range []string{tombstones, "kafka~large_transaction"} {
		if l := d.soundLine(keywords); l != nil {
			d.note(l, l.from, "%s has no effect on the format Native", keywords)
		}
	}
	k.Tombstones, k.Split = false, false
	named := k.Topic != nil && k.PositionTopic != ""
	if k.Topic == nil {
		k.Topic = []TopicPart{{Kind: TopicLoaderName}}
	}
	if l := d.soundLine(positionTopic); l != nil && d.line(kafkaTopic) == nil && k.PositionTopic == d.Name {
		l.fail(l.field(0).mistakef("this is the topic that holds the rows; name another here, or with kafka~Topic"))
	}
	if !named && !safeName(d.Name, maxLoaderName) && d.lacks("LoaderName") {
		output.fail(output.field(3).mistakef("Native names its topics after the loader, and the file's name %q cannot be in a topic's name; add LoaderName~NAME", d.Name))
	}
}
