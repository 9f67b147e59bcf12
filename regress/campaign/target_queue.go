package main

// relayed is a queue or a topic, as another loader sees it that copies it into a file.
type relayed struct {
	*messages
	output []string
}

func relay(r *round, input []string, output ...string) relayed {
	copied := files{r, "copied.jsonl", "copied.jsonl"}
	r.write("reader.ini", append(append(input, copied.lines()...), "Table~*")...)
	return relayed{&messages{r: r, holder: copied, repeats: never}, output}
}

func (q relayed) lines() []string { return q.output }

// read accepts, as the cure says, each table that saved rows have added without its DDL.
func (q relayed) read() {
	const file = "reader.ini"
	p := q.r.settle(file)
	for range q.r.work.shares {
		if p.exit == stopped && q.r.hidesCreates() && p.said("without a DDL or a load") {
			q.r.start("position", file, "--accept").want(done)
			p = q.r.settle(file)
		}
	}
	p.want(done)
}

func (q relayed) check() error {
	q.read()
	return q.messages.check()
}

func queueTarget() targetKind {
	const dir = diskDir + "/queue"
	return targetKind{end: end{name: "queue"}, keepsPosition: true, local: true, open: func(r *round) target {
		return relay(r, []string{"input~queue~" + dir}, "output~queue~synch~"+dir, "queue~rotate~16KiB")
	}}
}
