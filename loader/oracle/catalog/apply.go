package catalog

import "errors"

// Apply follows a DDL that is due.
func (c *Catalog) Apply(d DDL, lookup func(owner, name string) (*Definition, error)) (Effect, error) {
	return Effect{}, errors.ErrUnsupported
}
