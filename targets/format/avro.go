package format

import "github.com/redoload/redoload/loader/change"

func avroSyntax(spec Spec) (syntax, error) {
	return syntax{}, change.Errorf(change.Misconfigured, "the format %s is not supported by this version", spec.Format)
}

func newContainer(spec Spec) (Document, error) {
	_, err := avroSyntax(spec)
	return nil, err
}
