package grammar

const notSupported = "is not supported by this version"

// unsupported returns the words of the language that this version lacks, by what
// they would stand for. They are refused as such, and not as spelling mistakes.
func unsupported(what string) []string {
	switch what {
	case "keyword":
		return []string{
			"Heartbeat", "Throttle", "Metrics", "Logging",
			"input~xstream", "input~kafka", "downstream",
		}
	case "format":
		return []string{"Native"}
	}
	return nil
}
