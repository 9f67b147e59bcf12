package snapshot

// Dawdle makes chunks of one block, gives the stream a turn after each checkpoint, and never pauses.
func (s *Source) Dawdle() { s.reader.blocks, s.slice, s.patience = 1, 0, 0 }
