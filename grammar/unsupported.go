package grammar

const notSupported = "is not supported by this version"

// unsupported returns the words of the language that this version lacks, by what
// they would stand for. They are refused as such, and not as spelling mistakes.
func unsupported(what string) []string {
	switch what {
	case "keyword":
		return []string{
			"On_Error", "Discard", "On_Missing", "On_Truncate", "On_DDL",
			"Parallel", "Heartbeat", "Throttle", "Metrics", "Logging",
			"input~xstream", "input~queue", "input~kafka", "downstream",
			"output~queue", "queue",
			"sql~schema", "sql~case",
			"Filter", "Mask", "Mask_Key", "MapTable", "MapColumn", "MapExclude", "MapKey", "MapFilter",
			"MapResult", "VirtualColumn",
		}
	case "format":
		return []string{"Native"}
	case "database":
		return []string{"mysql", "mariadb", "postgres", "postgresql", "sqlserver", "oracle", "odbc"}
	}
	return nil
}
