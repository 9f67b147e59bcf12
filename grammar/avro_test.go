package grammar

import "testing"

func TestAvroMistakes(t *testing.T) {
	const toAvro = "\nkafka~avro~SchemaRegistry~http://r:8081\noutput~kafka~synch~k:1~record~Avro" + toNowhere
	const rule = " is not an Avro namespace such as hr.avro; each part between dots holds A-Z, a-z, 0-9 and _, and starts with no digit"
	testRefusals(t, []refusal{
		{"kafka~avro~namespace~hr-avro", toAvro, `1:22: "hr-avro"` + rule},
		{"kafka~avro~namespace~hr..avro", toAvro, `1:22: "hr..avro"` + rule},
		{"kafka~avro~namespace~hr.1st", toAvro, `1:22: "hr.1st"` + rule},
		{"kafka~avro~namespace~hré", toAvro, `1:22: "hré"` + rule},
		{"kafka~avro~login~a~b\nkafka~avro~token~c", toAvro, "2:18: the line at load.ini:1:1 gives the registry another login; keep one of the two"},
	})
}
