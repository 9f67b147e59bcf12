package grammar

const schemaRegistry = "kafka~avro~SchemaRegistry"

func avroDirectives() []directive {
	avro := []Format{Avro}
	return []directive{{
		keywords: schemaRegistry, with: kafkaOutput, formats: avro,
		fields:  []field{listOf[string]("URL,...", webAddress)},
		meaning: "The Schema Registry. After a fault, the next URL is tried.",
		set:     func(d *draft, l *line) { d.Output.Kafka.Registry.URLs = arg[[]string](l, 0) },
	}, {
		keywords: "kafka~avro~namespace", formats: avro, fields: []field{anyText("NAME").orNothing()},
		meaning: "The namespace of the records, in files too.",
		set:     func(d *draft, l *line) { d.Output.Messages.Namespace = arg[string](l, 0) },
	}, {
		keywords: "kafka~avro~login", with: kafkaOutput, formats: avro, fields: []field{anyText("USER"), secretText("PASSWORD")},
		meaning: "The registry's login, by HTTP Basic.",
		set:     func(d *draft, l *line) { d.Output.Kafka.Registry.Login = Login{arg[string](l, 0), arg[string](l, 1)} },
	}, {
		keywords: "kafka~avro~token", with: kafkaOutput, formats: avro, fields: []field{secretText("TOKEN")},
		meaning: "The registry's login, by a bearer token.",
		set:     func(d *draft, l *line) { d.Output.Kafka.Registry.Token = arg[string](l, 0) },
	}}
}

func (d *draft) finishAvro() {
	// A Java properties file may name the registry.
	if output := d.line("output"); d.Output.Messages.Format == Avro && d.lacks(schemaRegistry) && d.lacks("java~properties") {
		output.fail(output.field(3).mistakef("Avro on Kafka needs a registry; add %s~http://HOST:8081", schemaRegistry))
	}
}
