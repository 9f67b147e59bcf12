package grammar

import (
	"strings"
	"testing"
)

func TestWhichKafkaLinesServeTheInput(t *testing.T) {
	const lines = "input~kafka~hr\nTable~HR.*\nValidation~user~secret\nkafka~property~client.id~x\n"
	for output, want := range map[string][3]string{
		"kafka~connect~a:1\noutput~sql~synch~postgres://db/hr": {"a:1", "", ""},
		"kafka~connect~a:1\noutput~kafka":                      {"a:1", "user", "a:1"},
		"output~kafka~synch~b:1":                               {"b:1", "user", "b:1"},
		"kafka~connect~a:1\noutput~kafka~synch~b:1":            {"a:1", "", "b:1"},
	} {
		inFolder(t)
		write(t, "load.ini", lines+output)
		plan, err := Load("load.ini")
		if err != nil {
			t.Fatal(err)
		}
		in := plan.Input.Kafka
		if got := [3]string{strings.Join(in.Brokers, ","), in.Login.User, strings.Join(plan.Output.Kafka.Brokers, ",")}; got != want || len(in.Properties) != 1 {
			t.Errorf("%s gives %q and %v, want %q", output, got, in.Properties, want)
		}
	}
}

func TestNativeNeedsANameForItsTopics(t *testing.T) {
	inFolder(t)
	write(t, "my load.ini", "input~queue~q\nTable~HR.*\noutput~kafka~synch~k:1~record~Native\n")
	_, err := Load("my load.ini")
	const want = `Native names its topics after the loader, and the file's name "my load" cannot be in a topic's name; add LoaderName~NAME`
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatal(err)
	}
}
