package grammar

import "slices"

func outputDirectives() []directive {
	mode := keyword("mode", "synch").or("synch")
	unit := either("message kind", "record", "transaction")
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
	}, queueOutputDirective(mode, unit), {
		keywords: validation, fields: []field{anyText("USER"), secretText("PASSWORD")},
		meaning: "The target's login: a database's user, HTTP Basic for the API target, and SASL for Kafka.",
		set:     func(d *draft, l *line) { d.Output.Login = Login{arg[string](l, 0), arg[string](l, 1)} },
	}}
}

const validation = "Validation"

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
