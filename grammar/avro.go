package grammar

import (
	"regexp"
	"slices"
)

const schemaRegistry = "kafka~avro~SchemaRegistry"

func avroDirectives() []directive {
	avro := []Format{Avro}
	return []directive{{
		keywords: schemaRegistry, with: kafkaOutput, formats: avro,
		fields:  []field{listOf[string]("URL,...", webAddress)},
		meaning: "The Schema Registry. After a fault, the next URL is tried.",
		set:     func(d *draft, l *line) { d.Output.Kafka.Registry.URLs = arg[[]string](l, 0) },
	}, {
		keywords: "kafka~avro~namespace", formats: avro, fields: []field{namespace().orNothing()},
		meaning:   "The namespace of the records, in files too.",
		otherwise: "`redoload`",
		set:       func(d *draft, l *line) { d.Output.Messages.Namespace = arg[string](l, 0) },
	}, {
		keywords: "kafka~avro~numbers", formats: avro, fields: []field{either("form", "logical", "string")},
		meaning: "Writes a NUMBER that has a scale as `int`, `long` or `decimal`, or as text; in files too.",
		set:     func(d *draft, l *line) { d.Output.Messages.Avro.NumberStrings = arg[bool](l, 0) },
	}, {
		keywords: "kafka~avro~times", formats: avro, fields: []field{either("form", "logical", "string")},
		meaning: "Writes dates and timestamps as counts since 1970, or as text; in files too.",
		set:     func(d *draft, l *line) { d.Output.Messages.Avro.TimeStrings = arg[bool](l, 0) },
	}, {
		keywords: "kafka~avro~names", formats: avro, fields: []field{either("rule", "plain", "escaped")},
		meaning: "Whether `ORDER#` becomes `ORDER_` or `ORDER_u0023`; in files too.",
		set:     func(d *draft, l *line) { d.Output.Messages.Avro.EscapeNames = arg[bool](l, 0) },
	}, {
		keywords: "kafka~avro~subjects", with: kafkaOutput, formats: avro, fields: []field{either("strategy", "Topic", "TopicRecord")},
		meaning: "Subjects are `TOPIC-key` and `TOPIC-value`, or `TOPIC-RECORD`. Tables that share a topic always have the latter.",
		set:     func(d *draft, l *line) { d.Output.Kafka.Registry.RecordSubjects = arg[bool](l, 0) },
	}, {
		keywords: "kafka~avro~register", with: kafkaOutput, formats: avro, fields: []field{yesNo().or("yes")},
		meaning: "Registers new schemas. With `no`, they are only looked up.",
		set:     func(d *draft, l *line) { d.Output.Kafka.Registry.LookupOnly = !arg[bool](l, 0) },
	}, {
		keywords: "kafka~avro~ca", with: kafkaOutput, formats: avro, fields: []field{filePath("PATH")},
		meaning: "A PEM file with the certificates that an HTTPS registry is checked against.",
		set:     func(d *draft, l *line) { d.Output.Kafka.Registry.CA = pathArg(l) },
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

func namespace() field {
	return field{name: "NAME", read: func(v value) (any, *mistake) {
		if !regexp.MustCompile(`^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$`).MatchString(v.text()) {
			return nil, v.mistakef("%s is not an Avro namespace such as hr.avro; each part between dots holds A-Z, a-z, 0-9 and _, "+
				"and starts with no digit", v)
		}
		return v.text(), nil
	}}
}

func (d *draft) finishAvro() {
	if login, token := d.line("kafka~avro~login"), d.line("kafka~avro~token"); login != nil && token != nil {
		token.fail(token.field(0).mistakef("the line at %s gives the registry another login; keep one of the two", login.place()))
	}
	// A property may name the registry.
	named := slices.ContainsFunc(d.Output.Kafka.Properties, func(p Property) bool { return p.Name == "schema.registry.url" })
	if output := d.line("output"); d.Output.Messages.Format == Avro && !named && d.lacks(schemaRegistry) && d.lacks("java~properties") {
		output.fail(output.field(3).mistakef("Avro on Kafka needs a registry; add %s~http://HOST:8081", schemaRegistry))
	}
}
