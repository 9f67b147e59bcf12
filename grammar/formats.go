package grammar

// formats is a field that holds one of these formats, and by default the first.
func formats(accepted ...Format) field {
	words := make([]string, len(accepted))
	for i, f := range accepted {
		words[i] = f.String()
	}
	return choice("format", words, accepted).or(words[0])
}

func formatDirectives() []directive {
	return []directive{{
		keywords: "debezium~schema", formats: []Format{Debezium}, fields: []field{yesNo().or("yes")},
		meaning: "Wraps each key and value with its schema, as Kafka Connect's `JsonConverter` expects by default.",
		set:     func(d *draft, l *line) { d.Output.Messages.Debezium.Bare = !arg[bool](l, 0) },
	}, {
		keywords: "debezium~decimals", formats: []Format{Debezium},
		fields:  []field{either("form", "precise", "string")},
		meaning: "How decimals are written, as in Debezium's `decimal.handling.mode`.",
		set:     func(d *draft, l *line) { d.Output.Messages.Debezium.DecimalStrings = arg[bool](l, 0) },
	}, {
		keywords: "debezium~times", formats: []Format{Debezium},
		fields:  []field{either("form", "adaptive", "isostring")},
		meaning: "How `DATE` and `TIMESTAMP` are written, as in Debezium's `time.precision.mode`.",
		set:     func(d *draft, l *line) { d.Output.Messages.Debezium.TimeStrings = arg[bool](l, 0) },
	}, {
		keywords: "debezium~intervals", formats: []Format{Debezium},
		fields:  []field{either("form", "numeric", "string")},
		meaning: "How intervals are written, as in Debezium's `interval.handling.mode`.",
		set:     func(d *draft, l *line) { d.Output.Messages.Debezium.IntervalStrings = arg[bool](l, 0) },
	}, {
		keywords: "debezium~floats", formats: []Format{Debezium},
		fields:  []field{either("form", "numeric", "string")},
		meaning: "How `BINARY_FLOAT` and `BINARY_DOUBLE` are written. Kafka Connect reads NaN and the infinities only as `string`.",
		set:     func(d *draft, l *line) { d.Output.Messages.Debezium.FloatStrings = arg[bool](l, 0) },
	}, {
		keywords: "debezium~unavailable", formats: []Format{Debezium}, fields: []field{anyText("TEXT").orNothing()},
		meaning:   "What stands for a LOB that the log does not hold, as in Debezium's `unavailable.value.placeholder`.",
		otherwise: "`__debezium_unavailable_value`",
		set:       func(d *draft, l *line) { d.Output.Messages.Debezium.Unavailable = arg[string](l, 0) },
	}, {
		keywords: "debezium~name", formats: []Format{Debezium}, fields: []field{anyText("NAME").orNothing()},
		meaning:   "The `name` in each message's `source`, which is Debezium's `topic.prefix`.",
		otherwise: "the loader's name",
		set:       func(d *draft, l *line) { d.Output.Messages.Debezium.Name = arg[string](l, 0) },
	}, {
		keywords: "csv~formulas", formats: []Format{CSV},
		fields:  []field{either("answer", "guard", "keep")},
		meaning: "`guard` puts a `'` before text that a spreadsheet would run as a formula. `keep` writes it as it is.",
		set:     func(d *draft, l *line) { d.Output.Messages.Formulas = arg[bool](l, 0) },
	}}
}
