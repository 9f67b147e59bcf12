package grammar

import "slices"

func outputDirectives() []directive {
	mode := keyword("mode", "synch").or("synch")
	unit := choice("message kind", []string{"record", "transaction"}, []bool{false, true}).or("record")
	return []directive{{
		keywords: kafkaOutput, rivals: true,
		fields: []field{mode, brokersOrConnect().or("connect"), unit, formats(JSON, XML, Avro, Debezium, Native)},
		meaning: "Sends a message for each row, or each transaction, to Kafka. `connect` takes the brokers from `kafka~connect`. " +
			"`Native` is for [other loaders](kafka-queue.md) to read with `input~kafka`.",
		set: func(d *draft, l *line) { d.setOutput(l, OutputKafka, arg[Format](l, 3)) },
	}, {
		keywords: fileOutput, rivals: true, fields: []field{mode, outputFile(), unit, formats(JSON, XML, Avro, Debezium, CSV, SQLText)},
		meaning: "Writes the messages to files. The path may hold `{schema}`, `{table}`, `{date}` and `{n}`, and end in `.gz` or `.zst`. " +
			"`-` is standard output.",
		set: func(d *draft, l *line) { d.setFile(l, arg[Format](l, 3)) },
	}, {
		keywords: apiOutput, rivals: true, fields: []field{mode, receiver(), unit, formats(XML, JSON)},
		meaning: "Posts each checkpoint's messages to a service, or hands them to a program.",
		set:     func(d *draft, l *line) { d.setAPI(l, arg[Format](l, 3)) },
	}, {
		keywords: "output~xml", rivals: true, fields: []field{mode, fileOrReceiver(), unit, formats(XML)},
		meaning: "Short for `output~file` or `output~api` with `XML`.",
		set: func(d *draft, l *line) {
			if _, isFile := l.args[1].(string); isFile {
				d.setFile(l, XML)
			} else {
				d.setAPI(l, XML)
			}
		},
	}, {
		keywords: sqlOutput, aliases: []string{"jdbc", "oci", "odbc"}, rivals: true,
		fields:  []field{mode, databaseAddress(), unit, noFormat()},
		meaning: "Applies the rows to a database: `sqlite:PATH`, `mysql://`, `postgres://`, `sqlserver://`, `oracle://`, `odbc:DSN=NAME`, or a JDBC URL.",
		set: func(d *draft, l *line) {
			address := arg[SQL](l, 1)
			d.Output.Kind, d.Output.At = OutputSQL, l.place()
			d.Output.SQL.Dialect, d.Output.SQL.Address = address.Dialect, address.Address
		},
	}, queueOutputDirective(mode), {
		keywords: validation, fields: []field{anyText("USER"), secretText("PASSWORD")},
		meaning: "The target's login: a database's user, HTTP Basic for the API target, and SASL for Kafka.",
		set:     func(d *draft, l *line) { d.Output.Login = Login{arg[string](l, 0), arg[string](l, 1)} },
	}}
}

const validation = "Validation"

// formats is a field that holds one of these formats, and by default the first.
func formats(accepted ...Format) field {
	words := make([]string, len(accepted))
	for i, f := range accepted {
		words[i] = f.String()
	}
	return choice("format", words, accepted).or(words[0])
}

func (d *draft) setOutput(l *line, kind OutputKind, format Format) {
	o := &d.Output
	o.Kind, o.At, o.Messages.Format, o.Messages.PerTransaction = kind, l.place(), format, arg[bool](l, 2)
	if o.Messages.PerTransaction && slices.Contains([]Format{Debezium, CSV}, format) {
		l.fail(l.field(2).mistakef("the format %s has no message for a whole transaction; write record", format))
	}
}

func (d *draft) setFile(l *line, format Format) {
	d.setOutput(l, OutputFile, format)
	d.Output.File.Path = arg[string](l, 1)
}

// finishLogin notes a login that the target has no use for.
func (d *draft) finishLogin() {
	o := d.Output
	if l := d.line(validation); l != nil && o.Kind != OutputKafka && o.API.URL == "" && (o.Kind != OutputSQL || o.SQL.Dialect == "sqlite") {
		d.note(l, l.from, "%s has no effect: this target has no login", validation)
	}
}

func formatDirectives() []directive {
	return []directive{{
		keywords: "debezium~schema", formats: []Format{Debezium}, fields: []field{yesNo().or("yes")},
		meaning: "Wraps each key and value with its schema, as Kafka Connect's `JsonConverter` expects by default.",
		set:     func(d *draft, l *line) { d.Output.Messages.Debezium.Bare = !arg[bool](l, 0) },
	}, {
		keywords: "debezium~decimals", formats: []Format{Debezium},
		fields:  []field{choice("form", []string{"precise", "string"}, []bool{false, true}).or("precise")},
		meaning: "How decimals are written, as in Debezium's `decimal.handling.mode`.",
		set:     func(d *draft, l *line) { d.Output.Messages.Debezium.DecimalStrings = arg[bool](l, 0) },
	}, {
		keywords: "debezium~times", formats: []Format{Debezium},
		fields:  []field{choice("form", []string{"adaptive", "isostring"}, []bool{false, true}).or("adaptive")},
		meaning: "How `DATE` and `TIMESTAMP` are written, as in Debezium's `time.precision.mode`.",
		set:     func(d *draft, l *line) { d.Output.Messages.Debezium.TimeStrings = arg[bool](l, 0) },
	}, {
		keywords: "debezium~intervals", formats: []Format{Debezium},
		fields:  []field{choice("form", []string{"numeric", "string"}, []bool{false, true}).or("numeric")},
		meaning: "How intervals are written, as in Debezium's `interval.handling.mode`.",
		set:     func(d *draft, l *line) { d.Output.Messages.Debezium.IntervalStrings = arg[bool](l, 0) },
	}, {
		keywords: "debezium~floats", formats: []Format{Debezium},
		fields:  []field{choice("form", []string{"numeric", "string"}, []bool{false, true}).or("numeric")},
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
		fields:  []field{choice("answer", []string{"guard", "keep"}, []bool{false, true}).or("guard")},
		meaning: "`guard` puts a `'` before text that a spreadsheet would run as a formula. `keep` writes it as it is.",
		set:     func(d *draft, l *line) { d.Output.Messages.Formulas = arg[bool](l, 0) },
	}}
}
