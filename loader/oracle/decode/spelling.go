package decode

import "strings"

// RegionSpelling returns a region's name in the case that SplitZoned gives it. Any other text stays as it is.
func RegionSpelling(name string) string {
	for id := range baseRegions {
		if known := regionName(id); strings.EqualFold(known, name) {
			return known
		}
	}
	return name
}
