package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/expect"
)

// spell makes a message of each letter. a and b are one transaction, and each of the others is one; a and e share a key.
// T is a truncate, X has the wrong content of c, and Y is c under another id.
func spell(letters string) (stream []expect.Message) {
	for _, letter := range letters {
		if letter == 'T' {
			stream = append(stream, expect.Message{ID: "T", Op: "truncate", XID: "T", Seq: 1})
			continue
		}
		n := int(map[bool]rune{true: 'c', false: letter}[letter == 'X' || letter == 'Y'] - 'a')
		m := expect.Message{ID: fmt.Sprint(n), Op: "insert", XID: fmt.Sprint(max(n, 1)), Seq: 1 + min(n, 1), Key: expect.Image{"ID": fmt.Sprint(n % 4)}}
		m.CommitSCN = uint64(max(n, 1))
		switch letter {
		case 'X':
			m.After = expect.Image{"V": "wrong"}
		case 'Y':
			m.ID = "other"
		}
		stream = append(stream, m)
	}
	return stream
}

func TestTheCheckerHoldsEachTargetToItsPromise(t *testing.T) {
	for _, test := range []struct {
		streams string
		repeats promise
		want    string
	}{
		{"abcdeT", never, ""},
		{"aeT bcdT", never, ""},
		{"abdeT", withTheSameID, "lost"},
		{"aeT bcd", never, "lost"},
		{"abdceT", withTheSameID, "out of order"},
		{"abT cdeT", never, "its key is in stream 0"},
		{"abXdeT", never, "wrong"},
		{"abcdefT", never, "not a committed change"},
		{"abccdeT", never, "is repeated"},
		{"abcabcdeT", onlyWhole, ""},
		{"aabcdeT", onlyWhole, "repeated in part"},
		{"aabcdeT", anyPart, ""},
		{"abcdeabcdeT", anyPart, "before the last checkpoint"},
		{"abcabdeT", anyPart, "breaks off"},
		{"abcdeTe", anyPart, "breaks off"},
		{"abcdeaT", withTheSameID, ""},
		{"abcYdeT", withTheSameID, "new id"},
	} {
		var streams [][]expect.Message
		for letters := range strings.FieldsSeq(test.streams) {
			streams = append(streams, spell(letters))
		}
		if err := compare(streams, spell("abcdeT"), test.repeats, everything); (err == nil) != (test.want == "") || !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%s under promise %d: got %v, want %q", test.streams, test.repeats, err, test.want)
		}
	}
}

func TestATargetInMidRoundLacksNothingThatWasClaimed(t *testing.T) {
	const scnOfC = 2
	for letters, want := range map[string]string{"abc": "", "abca": "", "ab": "lost", "abd": "lost", "abced": "out of order"} {
		err := compare([][]expect.Message{spell(letters)}, spell("abcde"), onlyWhole, scnOfC)
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", letters, err, want)
		}
	}
}

func TestAServiceGetsOneCheckpointAgainUnlessThePositionIsLost(t *testing.T) {
	for _, test := range []struct {
		letters  string
		restarts int
		sound    bool
	}{{"abcdecde", 0, true}, {"abcdeabcde", 0, false}, {"abcdeabcde", 1, true}, {"abcdeabcdeabcde", 1, false}} {
		if err := repeatsOneCheckpoint(spell(test.letters), spell("abcde"), test.restarts); (err == nil) != test.sound {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}
