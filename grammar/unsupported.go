package grammar

const notSupported = "is not supported by this version"

// unsupported returns the directives of the language that this version lacks.
// They are refused as such, and not as spelling mistakes.
func unsupported() []string {
	return []string{
		"Metrics",
	}
}
