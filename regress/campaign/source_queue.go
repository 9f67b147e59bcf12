package main

import "slices"

// captured is what another loader, which meets no fault, makes of redo logs.
type captured struct {
	*redo
	input []string
}

func capture(r *round, input []string, output ...string) *captured {
	c := &captured{openRedo(r), input}
	r.write("capture.ini", slices.Concat(c.redo.lines(), selection(), output, []string{"LoaderName~capture-" + r.name, "Checkpoint~5"})...)
	return c
}

func (c *captured) lines() []string { return c.input }

func (c *captured) feed(share int) {
	c.redo.feed(share)
	c.r.finish("capture.ini")
}

func queueSource() sourceKind {
	return sourceKind{end: end{name: "queue"}, open: func(r *round) source {
		output := []string{"output~queue~synch~captured"}
		if !r.losesPosition() {
			output = append(output, "queue~readers~"+r.name) // so that segments go once the loader has passed them
		}
		return capture(r, []string{"input~queue~captured", inputFailure}, output...)
	}}
}
