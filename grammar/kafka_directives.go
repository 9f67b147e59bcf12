package grammar

import "math"

func kafkaDirectives() []directive {
	return []directive{{
		keywords: kafkaConnect, with: kafkaOutput, client: true, fields: []field{brokers()},
		meaning: "The brokers. With `input~kafka` they are the source's, and the output line may name others.",
		set:     func(d *draft, l *line) { d.Output.Kafka.Brokers = arg[[]string](l, 0) },
	}, {
		keywords: kafkaTopic, with: kafkaOutput, fields: []field{topicParts().orNothing()},
		meaning:   "The topic's name, joined from quoted text, `Table_Name`, `Schema_Name`, `Target_Name` and `LoaderName`.",
		otherwise: "`Schema_Name,'.',Target_Name`; for `Native`, `LoaderName`",
		set:       func(d *draft, l *line) { d.Output.Kafka.Topic = arg[[]TopicPart](l, 0) },
	}, {
		keywords: kafkaModel, with: kafkaOutput, fields: []field{model().or("Transaction")},
		meaning:   "What may repeat after a crash: any part of the last checkpoint, only all of it, or nothing.",
		otherwise: "`Transaction`; `Native` has only `ExactlyOnce`",
		set:       func(d *draft, l *line) { d.Output.Kafka.Model = arg[Model](l, 0) },
	}, {
		keywords: "kafka~transactional_id", with: kafkaOutput, models: []Model{Transaction, ExactlyOnce},
		fields:    []field{anyText("ID").orNothing()},
		meaning:   "The producer's transactional id.",
		otherwise: "`redoload.NAME`",
		set:       func(d *draft, l *line) { d.Output.Kafka.TransactionalID = arg[string](l, 0) },
	}, {
		keywords: positionTopic, with: kafkaOutput, models: []Model{ExactlyOnce},
		fields:    []field{topicName().orNothing()},
		meaning:   "The compacted topic that holds the position.",
		otherwise: "`redoload.NAME`",
		set:       func(d *draft, l *line) { d.Output.Kafka.PositionTopic = arg[string](l, 0) },
	}, {
		keywords: "kafka~create", with: kafkaOutput,
		fields: []field{
			yesNo().or("yes"), number("PARTITIONS", 1, math.MaxInt32).orNothing(), number("REPLICAS", 1, math.MaxInt16).orNothing(),
		},
		meaning:   "Creates missing topics.",
		otherwise: "`yes`, with the broker's numbers",
		set:       (*draft).setTopicCreation,
	}, {
		keywords: "kafka~Partition", with: kafkaOutput, fields: []field{either("key", "Key", "DBKey")},
		meaning: "What a message's key, and so its partition, is made of: the row's key, or always its ROWID.",
		set:     func(d *draft, l *line) { d.Output.Kafka.ByDBKey = arg[bool](l, 0) },
	}, {
		keywords: tombstones, with: kafkaOutput, fields: []field{yesNo()},
		meaning:   "Follows each delete with a message that has its key and no value, so that compaction removes the row.",
		otherwise: "`yes` for `Debezium` only",
		set:       func(d *draft, l *line) { d.Output.Kafka.Tombstones = arg[bool](l, 0) },
	}, {
		keywords: "kafka~large_transaction", with: kafkaOutput,
		fields:  []field{either("answer", "stop", "split")},
		meaning: "What happens to a source transaction that is too large for one Kafka transaction, or for one message.",
		set:     func(d *draft, l *line) { d.Output.Kafka.Split = arg[bool](l, 0) },
	}, {
		keywords: "java~properties", with: kafkaOutput, client: true, fields: []field{filePath("PATH")}, repeats: often,
		meaning: "A Java properties file with settings of the Kafka client.",
		set: func(d *draft, l *line) {
			d.Output.Kafka.JavaProperties = append(d.Output.Kafka.JavaProperties, pathArg(l))
		},
	}, {
		keywords: "kafka~property", with: kafkaOutput, client: true, repeats: oncePerName,
		fields:  []field{propertyName(), secretText("VALUE")},
		meaning: "A setting of the Kafka client, by Java's or librdkafka's name. `''` is an empty value.",
		set: func(d *draft, l *line) {
			property := Property{Name: arg[string](l, 0), Value: arg[string](l, 1), At: l.field(0).place(), Dir: l.file.dir}
			d.Output.Kafka.Properties = append(d.Output.Kafka.Properties, property)
		},
	}, {
		keywords: "kafka~classpath", repeats: often, needless: "the Kafka client is built in",
	}}
}
