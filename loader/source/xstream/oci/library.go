// Package oci is the client of an XStream outbound server. It loads Oracle's
// library at run time, and copies what that returns before it expires. It does
// not know what the records mean.
package oci

/*
#cgo linux LDFLAGS: -ldl
#include <stdlib.h>
#include "shim.h"
*/
import "C"

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"github.com/redoload/redoload/loader/change"
)

// Library is Oracle's client library.
type Library struct{ functions C.xs_library }

// Load loads the library from a file or a folder, or with an empty path from where the system finds it.
func Load(path string) (*Library, error) {
	names := []string{"libclntsh.so", "libclntsh.so.23.1", "libclntsh.so.21.1", "libclntsh.so.19.1", "libclntsh.dylib"}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		for i := range names {
			names[i] = filepath.Join(path, names[i])
		}
	} else if path != "" {
		names = []string{path}
	}
	var reasons []string
	for _, name := range names {
		l, why, text := new(Library), make([]C.char, C.XS_MESSAGE), C.CString(name)
		result := C.xs_load(text, &l.functions, &why[0], C.size_t(len(why)))
		if C.free(unsafe.Pointer(text)); result == 0 {
			return l, nil
		}
		// A library that is there, and lacks something, says more than one that is not.
		if reason := C.GoString(&why[0]); strings.HasPrefix(reason, name+": cannot open") || strings.HasPrefix(reason, "dlopen(") {
			reasons = append(reasons, reason)
		} else {
			reasons = slices.Insert(reasons, 0, reason)
		}
	}
	return nil, loadError(reasons[0])
}

func loadError(reason string) error {
	err := change.Errorf(change.Misconfigured, "input~xstream needs Oracle's client library, which cannot be loaded: %s", reason)
	switch {
	case strings.HasPrefix(reason, "libaio"):
		return err.WithCure(`install libaio: "dnf install libaio" or "apt-get install libaio1"; where the package is libaio1t64, ` +
			"also make a link named libaio.so.1 to libaio.so.1t64")
	case strings.HasPrefix(reason, "libnnz") || strings.HasPrefix(reason, "libclntshcore"):
		return err.WithCure("the library needs others from its folder; add that to LD_LIBRARY_PATH, or to /etc/ld.so.conf.d and run ldconfig")
	}
	return err.WithCure("install Oracle Instant Client 19 or later, package Basic, from https://www.oracle.com/database/technologies/instant-client.html; " +
		"add its folder to LD_LIBRARY_PATH, or name its libclntsh.so with xstream~library~PATH")
}

// Version returns the library's release, such as 19.8.0.0.0.
func (l *Library) Version() string {
	v := l.functions.version
	return fmt.Sprintf("%d.%d.%d.%d.%d", v[0], v[1], v[2], v[3], v[4])
}

// Error is a call that has failed.
type Error struct {
	// Code is the number of the ORA- error, or 0. Text may be in any language.
	Code       int
	Call, Text string
}

func (e *Error) Error() string {
	if e.Code == 0 {
		return e.Call + ": " + e.Text
	}
	return e.Text
}
