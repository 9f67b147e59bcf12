package grammar

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/redoload/redoload/grammar/expression"
)

const (
	maxTopicName = 249
	// maxLoaderName leaves room for what is added to it in the names of files and topics.
	maxLoaderName = 200

	topicLetters = "A-Z, a-z, 0-9, '.', '_' and '-'"
)

func topicText(text string) bool {
	return strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-") == ""
}

// safeName reports whether a name will do for a topic, and so for a file too.
func safeName(name string, longest int) bool {
	return topicText(name) && name != "" && name != "." && name != ".." && len(name) <= longest
}

func safeNameField(what string, longest int) field {
	return field{name: "NAME", read: func(v value) (any, *mistake) {
		if !safeName(v.text(), longest) {
			return nil, v.mistakef("%s cannot name a %s; use up to %d of %s", v, what, longest, topicLetters)
		}
		return v.text(), nil
	}}
}

func loaderName() field { return safeNameField("loader", maxLoaderName) }

func topicName() field { return safeNameField("topic", maxTopicName) }

func model() field {
	return choice("model", []string{Flush.String(), Transaction.String(), ExactlyOnce.String()}, []Model{Flush, Transaction, ExactlyOnce})
}

func brokers() field {
	return listOf[string]("HOST:PORT,...", func(v value) (any, *mistake) {
		host, port, err := net.SplitHostPort(v.word())
		n, badPort := strconv.ParseUint(port, 10, 16)
		if err != nil || badPort != nil || n == 0 || host == "" || strings.ContainsAny(host, ` /@;'"`) {
			return nil, v.mistakef("%s is not a broker; write HOST:PORT, such as k1.example.com:9092, with commas between several", v)
		}
		return v.word(), nil
	})
}

// brokersOrConnect gives no brokers for the word "connect".
func brokersOrConnect() field {
	list, connect := brokers(), keyword("target", "connect")
	return field{name: connect.name + "|" + list.name, words: connect.words, read: func(v value) (any, *mistake) {
		if !strings.Contains(v.text(), ":") && expression.Nearest(v.text(), []string{connect.name}) != "" {
			_, wrong := connect.read(v)
			return nil, wrong
		}
		return list.read(v)
	}}
}

func propertyName() field {
	return field{name: "NAME", read: func(v value) (any, *mistake) {
		if !safeName(v.text(), maxTopicName) {
			// The field may well be NAME=VALUE, so it is not shown.
			if end := strings.IndexAny(v.line.file.text[v.from:v.to], "=: \t"); end >= 0 {
				v.line.hidden = min(v.line.hidden, v.from+end+1)
			}
			return nil, v.mistakef("this is not a property's name; write kafka~property~NAME~VALUE")
		}
		return v.text(), nil
	}}
}

func topicParts() field {
	return field{name: "PART,...", words: topicWords(), read: func(v value) (any, *mistake) {
		var parts []TopicPart
		for _, item := range v.split(",", func(p piece) bool { return p.quote != 0 || p.kind == replaced }) {
			part, wrong := topicPart(item)
			v.line.fail(wrong)
			parts = append(parts, part)
		}
		return parts, nil
	}}
}

func topicWords() []string { return []string{"Table_Name", "Schema_Name", "Target_Name", "LoaderName"} }

func topicPart(v value) (TopicPart, *mistake) {
	if len(v.pieces) == 0 {
		return TopicPart{}, v.mistakef("a part of the topic's name is missing here; remove the spare comma")
	}
	if v.quoted() || len(v.pieces) == 1 && v.pieces[0].kind == replaced {
		if !topicText(v.text()) {
			return TopicPart{}, v.mistakef("%s cannot be in a topic's name; Kafka allows %s", v, topicLetters)
		}
		return TopicPart{Kind: TopicText, Text: v.text()}, nil
	}
	words := topicWords()
	kinds := []TopicPartKind{TopicTableName, TopicSchemaName, TopicTargetName, TopicLoaderName}
	if i := find(v.verbatim(), words); i >= 0 {
		return TopicPart{Kind: kinds[i]}, nil
	}
	return TopicPart{}, unknown(v, "topic part", expression.Nearest(v.verbatim(), words), append(words, "or 'text' in quotes, with commas between parts"))
}

func (d *draft) setTopicCreation(l *line) {
	k := &d.Output.Kafka
	k.Create, k.Partitions, k.Replicas = arg[bool](l, 0), arg[int](l, 1), arg[int](l, 2)
	if !k.Create && k.Partitions|k.Replicas != 0 {
		d.note(l, l.from, "the numbers have no effect, as kafka~create~no makes no topic")
	}
}

func (d *draft) finishKafka() {
	k, output := &d.Output.Kafka, d.line("output")
	switch own, connect := arg[[]string](output, 1), d.line(kafkaConnect); {
	case own == nil && d.lacks(kafkaConnect):
		output.fail(output.field(1).mistakef("no brokers are given; add kafka~connect~HOST:PORT"))
	case own != nil && connect != nil && !d.readsKafka() && !slices.Equal(own, k.Brokers):
		connect.fail(connect.field(0).mistakef("the output line at %s names other brokers; write connect there, or remove this line", output.place()))
	case own != nil:
		k.Brokers = own
	}

	if d.Output.Messages.Format == Native {
		d.finishNative()
	}
	if d.line(tombstones) == nil {
		k.Tombstones = d.Output.Messages.Format == Debezium
	}
	if l := d.line(tombstones); l != nil && k.Tombstones && d.Output.Messages.PerTransaction {
		d.note(l, l.from, "%s has no effect on the unit transaction, whose messages do not have a row's key", tombstones)
	}
	if k.ByDBKey {
		d.keyByDBKey()
	}
	d.finishAvro()

	k.TransactionalID = cmp.Or(k.TransactionalID, "redoload."+d.Name)
	k.PositionTopic = cmp.Or(k.PositionTopic, "redoload."+d.Name)
	if k.Model == ExactlyOnce && !safeName(k.PositionTopic, maxTopicName) && d.lacks("LoaderName") && d.lacks(positionTopic) && d.line(kafkaModel) != nil {
		d.line(kafkaModel).fail(d.line(kafkaModel).field(0).mistakef(
			"ExactlyOnce names a topic after the loader, and the file's name %q cannot be in a topic's name; add LoaderName~NAME or kafka~position_topic~NAME", d.Name))
	}
	if k.Topic == nil {
		k.Topic = []TopicPart{{Kind: TopicSchemaName}, {Kind: TopicText, Text: "."}, {Kind: TopicTargetName}}
	} else if l := d.line(kafkaTopic); l != nil {
		l.fail(d.checkTopic(l.field(0)))
	}
}

// keyByDBKey puts a ROWID key for each Table line in place of the Primary Key lines.
func (d *draft) keyByDBKey() {
	partition := d.line("kafka~Partition")
	for _, l := range d.lines {
		if l.directive == nil || l.directive.keywords != "Primary Key" && l.directive.keywords != string(MapKey) {
			continue
		}
		if len(l.mistakes) == 0 && len(arg[[]string](l, 1)) > 0 {
			d.note(l, l.from, "%s has no effect: kafka~Partition~DBKey at %s keys every table by its ROWID", l.directive.keywords, partition.place())
		}
	}
	d.Keys = nil
	for _, tables := range d.Selection.Tables {
		tables.At, tables.Line = partition.field(0).place(), ""
		d.Keys = append(d.Keys, Key{Tables: tables, Implied: true})
	}
}

// checkTopic checks as much of the topic's name as is known without the tables.
func (d *draft) checkTopic(v value) *mistake {
	k := d.Output.Kafka
	name, fixed := "", true
	for _, part := range k.Topic {
		if len(name) > maxTopicName {
			break
		}
		switch part.Kind {
		case TopicText:
			name += part.Text
		case TopicLoaderName:
			if !topicText(d.Name) {
				return v.mistakef("the loader is named after the file, and %q cannot be in a topic's name; add LoaderName~NAME", d.Name)
			}
			name += d.Name
		default:
			name, fixed = name+"T", false
		}
	}
	switch {
	case !safeName(name, maxTopicName):
		return v.mistakef("this cannot name a topic; use 1 to %d of %s", maxTopicName, topicLetters)
	case fixed && k.Model == ExactlyOnce && name == k.PositionTopic:
		return v.mistakef("this is the topic that holds the position; give the rows or kafka~position_topic another")
	}
	return nil
}

// TopicPerTable reports whether a topic's name depends on the table, so that one transaction may go to several.
func (k Kafka) TopicPerTable() bool {
	return slices.ContainsFunc(k.Topic, func(part TopicPart) bool { return part.Kind != TopicText && part.Kind != TopicLoaderName })
}
