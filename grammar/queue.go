package grammar

import (
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	queueInput   = "input~queue"
	queueOutput  = "output~queue"
	queueLimit   = "queue~limit"
	queueRotate  = "queue~rotate"
	queueReaders = "queue~readers"
	queueRetain  = "queue~retain"

	defaultSegment = 64 << 20
)

// Queue is the settings of the queue target.
type Queue struct {
	Dir string
	// Readers are the loaders for which segments are kept, and Retain how long each is kept at least. With neither, all stay.
	Readers []string
	Retain  time.Duration
	// Limit is the size at which the writer waits, or 0 for none.
	Limit int64
	// RotateSize is at most half the Limit. RotateAge is 0 for no limit.
	RotateSize int64
	RotateAge  time.Duration
}

func queueInputDirective() directive {
	return directive{
		keywords: queueInput, rivals: true, fields: []field{filePath("DIR")},
		meaning: "Reads what another loader has put into a queue, or into a copy of its finished segments.",
		set:     func(d *draft, l *line) { d.Input.Kind, d.Input.Queue = InputQueue, pathArg(l) },
	}
}

func queueOutputDirective(mode, unit field) directive {
	return directive{
		keywords: queueOutput, rivals: true, fields: []field{mode, filePath("DIR"), unit, formats(Native, SQLText)},
		meaning: "Keeps the changes in a folder, for other loaders to read with `input~queue`. Either message kind keeps whole transactions.",
		set: func(d *draft, l *line) {
			d.setOutput(l, OutputQueue, arg[Format](l, 3))
			d.Output.Queue.Dir, d.Output.Messages.PerTransaction = arg[string](l, 1), false
		},
	}
}

func queueDirectives() []directive {
	return []directive{{
		keywords: queueReaders, with: queueOutput, fields: []field{listOf[string]("NAME,...", loaderName().read)},
		meaning:   "Segments stay until the loaders of these names have passed them, also those that have not started.",
		otherwise: "none; without `queue~retain` too, every segment stays",
		set: func(d *draft, l *line) {
			d.Output.Queue.Readers = slices.Compact(slices.Sorted(slices.Values(arg[[]string](l, 0))))
		},
	}, {
		keywords: queueLimit, with: queueOutput, fields: []field{size(1 << 10)},
		meaning:   "The writer waits while the segments that must stay have this size.",
		otherwise: "no limit",
		set:       func(d *draft, l *line) { d.Output.Queue.Limit = arg[int64](l, 0) },
	}, {
		keywords: queueRotate, with: queueOutput,
		fields:    []field{size(1).orNothing(), duration("AGE", time.Millisecond).orNothing()},
		meaning:   "Finishes a segment when it has this size or this age. The end of a run does too.",
		otherwise: "`64MiB`, or a quarter of `queue~limit` if that is less",
		set: func(d *draft, l *line) {
			d.Output.Queue.RotateSize, d.Output.Queue.RotateAge = arg[int64](l, 0), arg[time.Duration](l, 1)
		},
	}, {
		keywords: queueRetain, with: queueOutput, fields: []field{duration("AGE", time.Millisecond)},
		meaning: "A finished segment stays at least this long, for readers on other machines.",
		set:     func(d *draft, l *line) { d.Output.Queue.Retain = arg[time.Duration](l, 0) },
	}}
}

func (d *draft) finishQueue() {
	q := &d.Output.Queue
	if l := d.soundLine(queueRotate); l != nil && q.RotateSize == 0 && q.RotateAge == 0 {
		l.fail(mistakef(l.from, "%s needs a size, an age or both, such as %[1]s~100MB~1h", queueRotate))
	} else if l != nil && q.Limit > 0 && q.RotateSize > q.Limit/2 {
		l.fail(l.field(0).mistakef("a segment may have at most half of queue~limit, as only finished ones can go; lower this, or raise that"))
	}
	if q.RotateSize == 0 {
		if q.RotateSize = defaultSegment; q.Limit > 0 {
			q.RotateSize = min(defaultSegment, q.Limit/4)
		}
	}
	if l := d.soundLine(queueLimit); l != nil && d.lacks(queueReaders) && d.lacks(queueRetain) {
		l.fail(mistakef(l.from, "no segment would ever go, so the writer would wait here for good; add queue~readers~NAME or queue~retain~AGE"))
	}
	if l := d.soundLine("On_DDL"); l != nil && d.OnDDL == DDLIgnore {
		l.fail(mistakef(l.from, "a queue must pass every DDL on; move this line to the loader that reads it"))
	}
	l := d.soundLine("output")
	if l == nil {
		return
	}
	if q.Dir == d.Input.Queue.Path || q.Dir == d.State || q.Dir == d.Dir || strings.HasPrefix(q.Dir, d.State+string(filepath.Separator)) {
		l.fail(l.field(1).mistakef("the queue needs a folder of its own, apart from the input, the control file and the state folder"))
	}
	if d.lacks(queueReaders) && d.lacks(queueRetain) {
		d.note(l, l.from, "no segment will ever be removed; name the loaders that read the queue with queue~readers~NAME")
	}
}
