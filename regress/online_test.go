package regress

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/require"
)

func TestRingWithKills(t *testing.T) {
	for threads := 1; threads <= 3; threads++ {
		for seed := range uint64(require.Size(1, 3)) {
			t.Run(fmt.Sprintf("%d threads, seed %d", threads, seed), func(t *testing.T) {
				options, work := mixedLogs(3*seed+uint64(threads)*seed), model.Mixed(seed, require.Size(1500, 30_000))
				options.LogSize, work.Longs = 64<<10, false
				// Of three threads, one or the other is down for much of the time.
				restarts := func(n int, c *redolog.Cluster) {
					switch thread := uint16(1 + n/1000%3); {
					case threads == 3 && n%1000 == 300:
						c.Stop(thread)
					case threads == 3 && n%1000 == 900:
						c.Start(thread)
					}
				}
				target := []string{toFile, toSQLite}[seed%2]
				c := newCluster(t, work, options, threads, restarts, withOnline, target, "Memory~1MiB")
				if c.playWithKills(require.Size(5, 40)); target == toFile {
					c.wantAll()
				} else {
					c.wantSQLite()
				}
			})
		}
	}
}

// A run without --follow ends with the last whole group, whatever lies beyond it.
func TestRunEndsWithWhatTheRingHolds(t *testing.T) {
	c := smallCluster(t, 1, nil, withOnline, toFile)
	ring, runs := c.ring(), 0
	ring.Torn, ring.Stale, ring.Lateness = 1, 0.5, 10
	var written redolog.Step
	c.play(ring, func(step redolog.Step) {
		if step.Action == redolog.Wrote {
			written = step
		}
		if written.Log.Sequence > 5 || step.Action == redolog.Wrote || step.Action == redolog.Archived ||
			step.Action == redolog.Tore && step.Block%16 != 2 || step.Action == redolog.Copying && runs%4 != 0 {
			return
		}
		c.run().Want(t, 0)
		p := c.position().Cursor.Threads[0].Next
		if runs++; step.Action == redolog.Tore && (p.Sequence != step.Log.Sequence || p.Block != step.Block) {
			t.Fatalf("read up to %+v, where the torn group is at %+v", p, step)
		}
	})
	c.run().Want(t, 0)
	c.wantAll()
	if out := c.Succeed("dump", "online").Stdout; !strings.Contains(out, "it is still being written") {
		t.Fatalf("dump does not point out the current log:\n%s", out)
	}
}

// Without checksums, only a later write shows that a group's blocks are whole.
func TestTornBlockWithoutChecksums(t *testing.T) {
	c := smallCluster(t, 1, nil, withOnline, toFile, "redo~checksums~no")
	ring, torn := c.ring(), uint32(0)
	ring.Members = 1
	c.play(ring, func(step redolog.Step) {
		if torn != 0 || step.Action != redolog.Wrote || step.Block < 30 {
			return
		}
		torn = step.Block
		path := ring.MemberPath(step.Log, 0)
		whole, err := os.ReadFile(path)
		c.Must(err)
		half := slices.Clone(whole)
		clear(half[torn*512+128 : (torn+1)*512])
		c.Must(os.WriteFile(path, half, 0o600))
		c.run().Want(t, 0)
		if p := c.position().Cursor.Threads[0].Next; p.Sequence != 1 || p.Block != torn {
			t.Fatalf("read up to %+v, where the torn group is at block %d", p, torn)
		}
		c.Must(os.WriteFile(path, whole, 0o600))
	})
	c.run().Want(t, 0)
	c.wantNothingFrom(c.end())
	c.edit(withOnline, toFile) // no write follows the last group
	c.run().Want(t, 0)
	c.wantAll()
}

// The position passes a group without waiting for the next, whether or not it has a commit.
func TestFollowKeepsUpWithEachGroup(t *testing.T) {
	c := smallCluster(t, 1, nil, withOnline, toFile, "Checkpoint~10000~20ms")
	var run *background
	c.play(c.ring(), func(step redolog.Step) {
		switch {
		case run == nil:
			run = c.follow()
		case step.Action == redolog.Wrote && step.Block%32 == 2:
			run.until("the group", func() bool {
				p := c.position().Cursor.Threads
				return len(p) > 0 && p[0].Next.Sequence == step.Log.Sequence && p[0].Next.Block > step.Block
			})
		}
	})
	run.reaches(c.end())
	run.stop()
	c.wantAll()
}

// The position is within a log that is overwritten before its archive has come.
func TestOverwrittenLog(t *testing.T) {
	c := smallCluster(t, 1, nil, withOnline, toFile)
	ring := c.ring()
	ring.Lateness = 1 << 16
	var run *background
	c.play(ring, func(step redolog.Step) {
		switch {
		case step.Action == redolog.Wrote && step.Log.Sequence == 1 && step.Block == 2:
			c.run().Want(t, 0)
		case step.Action == redolog.Opened && step.Log.Sequence == 4:
			c.edit(withOnline, toFile, "redo~wait~50ms")
			c.run().Want(t, 1, "thread 1, sequence 1 is missing")
			c.follow().exits(1, "thread 1, sequence 1 is missing")
			c.edit(withOnline, toFile)
			run = c.follow()
			run.says("waiting up to 10m0s")
		}
	})
	run.reaches(c.end())
	run.stop()
	c.run().Want(t, 0)
	c.wantAll()
}

// The run has the log open, and finds another sequence there when it next looks.
func TestLogIsOverwrittenWhileItIsRead(t *testing.T) {
	c := smallCluster(t, 1, nil, withOnline, toFile, "Checkpoint~10000~20ms")
	var run *background
	c.play(c.ring(), func(step redolog.Step) {
		switch {
		case run == nil && step.Action == redolog.Wrote && step.Block > 30:
			run = c.follow()
			run.reaches(c.logs[0].FirstSCN + 5)
			c.Must(run.cmd.Process.Signal(syscall.SIGSTOP))
		case step.Action == redolog.Finished && step.Log.Sequence == 4:
			c.Must(run.cmd.Process.Signal(syscall.SIGCONT))
		}
	})
	run.reaches(c.end())
	run.stop()
	c.wantAll()
}

// The target holds the run up until the ring has gone round, so the log that was current is read from its archive.
func TestRunDoesNotChaseTheWriter(t *testing.T) {
	c := smallCluster(t, 1, nil, withOnline, "output~file~synch~-", "Checkpoint~1")
	cmd, last := c.Command("run", "load.ini"), c.logs[len(c.logs)-5].Sequence
	pipe, err := cmd.StdoutPipe()
	c.Must(err)
	var start redolog.Step
	first := make([]byte, 1)
	c.play(c.ring(), func(step redolog.Step) {
		if cmd.Process == nil && step.Action == redolog.Wrote && step.Log.Sequence == last && step.Block > 30 {
			c.Must(cmd.Start())
			_, err := pipe.Read(first)
			c.Must(err)
			start = step
		}
	})
	rest, err := io.ReadAll(pipe)
	c.Must(errors.Join(err, cmd.Wait(), os.WriteFile(c.Path("changes.jsonl"), append(first, rest...), 0o600)))
	if p := c.position().Cursor.Threads[0].Next; p.Sequence != last || p.Block <= start.Block || c.position().SCN >= start.SCN {
		t.Fatalf("read up to %+v, where the last group at the start was %+v", p, start)
	}
	c.Must(os.WriteFile(c.Path("changes.jsonl"), []byte(c.Read("changes.jsonl")+c.Succeed("run", "load.ini").Stdout), 0o600))
	c.wantAll()
}

func TestDamagedMembers(t *testing.T) {
	c := smallCluster(t, 1, nil, withOnline, toFile, "redo~wait~50ms")
	ring, done := c.ring(), false
	flip := func(member int, block int64) {
		file, err := os.OpenFile(ring.MemberPath(c.logs[0], member), os.O_RDWR, 0)
		c.Must(err)
		defer file.Close()
		var b [1]byte
		_, err = file.ReadAt(b[:], block*512+99)
		c.Must(err)
		_, err = file.WriteAt([]byte{^b[0]}, block*512+99)
		c.Must(err)
	}
	c.play(ring, func(step redolog.Step) {
		if done || step.Action != redolog.Wrote || step.Block < 60 {
			return
		}
		done = true
		flip(0, 10)
		flip(1, 20)
		flip(0, 40)
		flip(1, 40)
		c.run().Want(t, 1, "(sequence 1) is damaged at block 40", "checksum")
		c.follow().exits(1, "(sequence 1) is damaged at block 40")
		if p := c.position().Cursor.Threads[0].Next; p.Block <= 20 || p.Block > 40 {
			t.Fatalf("read up to %+v", p)
		}
	})
	c.run().Want(t, 0)
	c.wantAll()
}

func TestFollowArchivesAlone(t *testing.T) {
	c := smallCluster(t, 1, nil, toFile)
	c.hide(c.logs...)
	run := c.follow()
	run.says("waiting for logs to arrive")
	c.show(c.logs[:2]...)
	run.says("waiting for thread 1, sequence 3 to arrive")
	data, err := os.ReadFile(c.hidden(c.logs[2]))
	c.Must(err)
	c.Must(os.WriteFile(c.logs[2].Path, data[:len(data)/2+7], 0o600))
	c.show(c.logs[3:5]...)
	run.says("(sequence 3) is cut short")
	c.wantNothingFrom(c.logs[2].NextSCN)
	c.show(c.logs[2])
	run.reaches(c.logs[4].NextSCN - 1)

	data, err = os.ReadFile(c.hidden(c.logs[5]))
	c.Must(err)
	data[20*512+99] ^= 1
	c.Must(os.WriteFile(c.logs[5].Path, data, 0o600))
	run.exits(1, "(sequence 6) is damaged at block 20")
	c.show(c.logs[5:]...)
	c.run().Want(t, 0)
	c.wantAll()
}

// Each wait would last for ten minutes, or for ever.
func TestSignalEndsEachWait(t *testing.T) {
	c := smallCluster(t, 2, nil, toFile, "redo~threads~1,2")
	first, second := c.thread(1), c.thread(2)
	c.hide(c.logs...)
	for _, wait := range []struct {
		logs []redolog.Log
		fact string
	}{
		{nil, "waiting for logs to arrive"},
		{first, "waiting for the first log of thread 2"},
		{second[:1], "waiting for thread 2, sequence 2 to arrive"},
		{second[2:], "waiting up to 10m0s"},
	} {
		c.show(wait.logs...)
		run := c.follow()
		run.says(wait.fact)
		run.stop()
	}
	c.show(second[1])
	c.run().Want(t, 0)
	c.wantAll()
}

func (l *load) wantNothingFrom(scn uint64) {
	l.t.Helper()
	if p := l.position(); p.SCN >= scn {
		l.t.Fatalf("the position is at SCN %d, and must be below %d", p.SCN, scn)
	}
}

func TestStartNowInACurrentLog(t *testing.T) {
	c := smallCluster(t, 2, nil, withOnline, toFile, "Start~now")
	var start uint64
	c.play(c.ring(), func(step redolog.Step) {
		if start == 0 && step.Action == redolog.Wrote && step.Log.Sequence == 2 && step.Block > 30 {
			c.run().Want(t, 0)
			start = step.SCN - 1
		}
	})
	c.run().Want(t, 0)
	c.wantBetween(start, 1<<63)
}

func TestFailoverUnderFollow(t *testing.T) {
	l := scripted(t, "INSERT INTO shop.part VALUES (1, 'old'); COMMIT;")
	run := l.follow()
	run.reaches(l.logs[0].NextSCN - 1)
	l.addLogs(branchAt(decimal(l.logs[0].NextSCN), "1200000000"))
	run.reaches(l.logs[1].NextSCN - 1)
	run.stop()
	l.run().Want(t, 0)
	l.wantNames("old new")

	l = scripted(t, "INSERT INTO shop.part VALUES (1, 'kept'); COMMIT; INSERT INTO shop.part VALUES (2, 'lost'); COMMIT;")
	run = l.follow()
	run.reaches(l.logs[0].NextSCN - 1)
	l.addLogs(branchAt("1000003", "1200000000"))
	run.exits(75, "RESETLOGS at SCN 1000003", "run again")
	l.run().Want(t, 1, "RESETLOGS at SCN 1000003", "which the database has lost")
	l.wantNames("kept lost")
}

func TestLogsInASM(t *testing.T) {
	l := scripted(t, "INSERT INTO shop.part VALUES (1, 'a'); COMMIT;")
	l.Write("disks/disk1", string(slices.Repeat([]byte{1}, 32))+"ORCLDISKDATA1")
	for _, path := range []string{"+DATA/ORCL/ONLINELOG/group_1.261.1122334455", "+FRA/ORCL/ARCHIVELOG/*", "disks"} {
		l.control("Object~SHOP.PART~70001", "input~redo~"+path)
		l.run().Want(t, 1, "is in ASM", "input~logminer")
	}
}
