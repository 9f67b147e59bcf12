package grammar

import (
	"strings"
	"time"
)

func fileDirectives() []directive {
	return []directive{{
		keywords: "file~rotate", with: fileOutput,
		fields:  []field{size("SIZE", 1).orNothing(), duration("AGE", time.Millisecond).orNothing()},
		meaning: "Ends a file when it has this size or this age, and goes on in the next.",
		set: func(d *draft, l *line) {
			d.Output.File.RotateSize, d.Output.File.RotateAge = arg[int64](l, 0), arg[time.Duration](l, 1)
		},
	}}
}

func outputFile() field {
	return field{name: "PATH|-", read: func(v value) (any, *mistake) {
		path := v.text()
		if path == "-" {
			return path, nil
		}
		if strings.HasSuffix(path, "/") {
			return nil, v.mistakef("%s is a folder; name a file in it", v)
		}
		return resolvePath(v, path)
	}}
}
