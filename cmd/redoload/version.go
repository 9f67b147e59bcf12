package main

import (
	"runtime/debug"
	"strings"
)

// version is set by the Makefile, through the linker.
var version string

// buildVersion is the Makefile's version, or else what Go has recorded of the checkout, with any build tags.
func buildVersion() string {
	info, _ := debug.ReadBuildInfo()
	return describeBuild(version, info)
}

func describeBuild(given string, info *debug.BuildInfo) string {
	if info == nil {
		info = new(debug.BuildInfo)
	}
	if given == "" {
		given = strings.TrimPrefix(info.Main.Version, "v")
	}
	if given == "" || given == "(devel)" {
		given = "unknown"
	}
	for _, setting := range info.Settings {
		if setting.Key == "-tags" && setting.Value != "" {
			return given + " (" + setting.Value + ")"
		}
	}
	return given
}
