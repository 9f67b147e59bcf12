package stages

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFaultInASegmentStopsTheReaderUntilItIsMended(t *testing.T) {
	s := captured(t)
	s.capturing("other", "output~queue~synch~other", "Checkpoint~8", "queue~rotate~20KiB")
	s.run("other")
	path := s.segments()[2]
	name := filepath.Base(path)
	good := s.Read("q/" + name)
	middle := len(good) / 2
	for _, fault := range []struct{ content, cause string }{
		{"", "lacks " + name},
		{good[:middle] + string([]byte{good[middle] ^ 1}) + good[middle+1:], "q/" + name + " is damaged at byte"},
		{good[:middle], "q/" + name + " is cut short"},
		{good[:len(good)-24], "q/" + name + " is cut short"},
		{s.Read("other/" + name), "q/" + name + " is of another queue"},
		{s.Read("q/" + filepath.Base(s.segments()[3])), "is segment 4 of its queue, under another name"},
	} {
		if s.Must(os.WriteFile(path, []byte(fault.content), 0o600)); fault.content == "" {
			s.Must(os.Remove(path))
		}
		s.stops("a", 1, fault.cause, "cure: ")
		s.Run("dump", "q").Want(t, 1, fault.cause)
	}
	s.Must(os.WriteFile(path, []byte(good), 0o600))
	s.run("a")
	s.wantModelInFile("a")
}

func TestAQueueThatIsGoneOrCreatedAnew(t *testing.T) {
	s := captured(t)
	s.run("a")
	s.Must(os.Rename(s.Path("q"), s.Path("old")))
	s.stops("a", 1, "the queue q, which this loader has been reading, is gone")
	s.stops("capture", 1, "the position is lost")
	s.Succeed("position", "capture.ini", "--reset")
	s.capturing("capture", toQueue)
	s.run("capture")
	s.stops("a", 1, "has been created anew", "redoload position a.ini --set-scn N")
	s.Must(os.Remove(s.Path("q/head.json")))
	s.stops("a", 1, "has been created anew")
	s.run("capture")
	s.Succeed("position", "a.ini", "--set-scn", decimal(s.status("a").Position.SCN))
	s.run("a")
	s.wantModelInFile("a")
}

func TestAQueueThatIsSetBack(t *testing.T) {
	s := fromRedo(t, 5, 1000)
	s.capturing("capture", toQueue)
	s.reading("a", "q", toFile("a"))
	arrive := s.withhold()
	arrive(2)
	s.run("capture")
	s.Must(os.CopyFS(s.Path("backup"), os.DirFS(s.Path("q"))))
	arrive(2)
	s.run("capture", "a")

	position := s.Read("q/position.json")
	s.Write("q/position.json", strings.TrimSpace(s.Read("backup/position.json")))
	records, _ := filepath.Glob(s.Path("backup/records-*")) // the pattern is sound
	for _, path := range records {
		s.Must(os.WriteFile(s.Path("q/"+filepath.Base(path)), []byte(s.Read("backup/"+filepath.Base(path))), 0o600))
	}
	s.stops("capture", 1, "lies beyond the position")
	s.Write("q/position.json", position)

	s.Must(os.RemoveAll(s.Path("q")))
	s.Must(os.Rename(s.Path("backup"), s.Path("q")))
	s.stops("a", 1, "it has been set back")
	arrive(len(s.logs))
	s.run("capture")
	s.stops("a", 1, "--set-scn N")
	s.Succeed("position", "a.ini", "--set-scn", decimal(s.status("a").Position.SCN))
	s.run("a")
	s.wantModelInFile("a")
}

func TestTheWritersPositionIsLostOrMoved(t *testing.T) {
	s := fromRedo(t, 6, 1000)
	s.capturing("capture", toQueue)
	s.reading("a", "q", toFile("a"))
	arrive := s.withhold()
	arrive(3)
	s.run("capture")
	scn := decimal(s.status("capture").Position.SCN)
	s.Must(os.Remove(s.Path("q/position.json")))
	s.stops("capture", 1, "its position is lost", "redoload position capture.ini --set-scn "+scn)
	s.Succeed("position", "capture.ini", "--set-scn", scn)
	arrive(len(s.logs))
	s.run("capture", "a")
	s.wantModelInFile("a")

	s.Succeed("position", "capture.ini", "--set-scn", scn)
	s.run("capture")
	s.stops("a", 1, "its position was moved", "may come again", "redoload position a.ini --accept")
	s.wantModelInFile("a")
}
