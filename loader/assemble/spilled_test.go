package assemble

import "testing"

func TestSpilledCountsAFileUntilItIsClosed(t *testing.T) {
	a := New(1<<20, t.TempDir())
	first, err := a.spill.write(make([]byte, 100))
	if err != nil {
		t.Fatal(err)
	}
	second, err := a.spill.write(make([]byte, 20))
	if err != nil {
		t.Fatal(err)
	}
	a.spill.close()
	if a.release(first); a.Spilled() != 120 {
		t.Errorf("%d bytes while a chunk is left", a.Spilled())
	}
	if a.release(second); a.Spilled() != 0 {
		t.Errorf("%d bytes at the end", a.Spilled())
	}
}
