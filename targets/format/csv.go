package format

import "github.com/redoload/redoload/loader/change"

func csvSyntax(spec Spec) (syntax, error) {
	return syntax{}, change.Errorf(change.Misconfigured, "the format %s is not supported by this version", spec.Format)
}
