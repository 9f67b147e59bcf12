//go:build !linux

package logfile

import "os"

const directFlag = 0

func readOnce(f *os.File, p []byte, offset int64) (int, error) { return f.ReadAt(p, offset) }
