package mapping

import (
	"errors"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// share finds the maps that have one target, and refuses those that have it by accident.
func share(routes []*route, destinations []string) (err error) {
	groups := map[[2]string][]*route{}
	for i, r := range routes {
		key := [2]string{r.m.Target, destinations[i]}
		if j := slices.IndexFunc(groups[key], func(other *route) bool { return !other.m.Named }); j >= 0 && !r.m.Named {
			err = errors.Join(err, change.Errorf(change.Misconfigured, "%s and %s would both be replicated as %s, to %s",
				groups[key][j].m.Label(), r.m.Label(), r.m.Target, destinations[i]).
				WithCure("give one of them another target with MapTable~%s~MAP,TARGET, or Exclude it; to merge them, name the same TARGET for both",
					r.m.Source.FullName()))
		}
		groups[key] = append(groups[key], r)
	}
	for i, r := range routes {
		group := groups[[2]string{r.m.Target, destinations[i]}]
		if shared := len(group) > 1; shared != r.m.Shared {
			next := *r.m
			next.Shared, r.m, r.adopted = shared, &next, false
		}
		r.mixed = slices.DeleteFunc(slices.Clone(group), func(other *route) bool { return other == r || r.m.Apart(other.m) })
	}
	return err
}
