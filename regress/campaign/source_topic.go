package main

// capturedTopic is a topic in the format Native.
type capturedTopic struct {
	*captured
	broker
}

func topicSource() sourceKind {
	return sourceKind{end: end{name: "topic", linked: true, restarts: true, server: kafka}, open: func(r *round) source {
		b := r.broker()
		input := append(quickClient(), "input~kafka~capture-"+r.name, "kafka~connect~"+r.through(atSource, b.Address), inputFailure)
		return capturedTopic{capture(r, input, append(quickClient(), "output~kafka~synch~"+b.Address+"~record~Native")...), b}
	}}
}

// quickClient shortens the waits of Kafka's client, which would be most of a round.
func quickClient() []string {
	return []string{"kafka~property~reconnect.backoff.ms~10", "kafka~property~reconnect.backoff.max.ms~200", "kafka~property~retry.backoff.ms~10"}
}
