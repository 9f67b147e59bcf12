package assemble

// Omit leaves rows out of a transaction that is about to be committed. They are
// given by their places, from 0 and ascending, and the list is kept.
func (a *Assembler) Omit(t *Transaction, places []int) error {
	// Those at the end are taken off, so that a transaction's last row is always one that is seen.
	for n := len(places) - 1; n >= 0 && places[n] == t.rows-1; n-- {
		if _, err := a.Undo(t); err != nil {
			return err
		}
		places = places[:n]
	}
	t.omitted = places
	return nil
}
