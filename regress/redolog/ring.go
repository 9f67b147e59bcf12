package redolog

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// Ring plays finished logs as their database would have written them: into a few online logs
// that are used again and again, and from there to an archive. It takes the blocks as they are.
type Ring struct {
	// Online and Archive are folders, which it creates.
	Online, Archive string
	// Groups is the number of online logs of each thread [3], and Members that of the copies of each [2].
	Groups, Members int
	// Lateness is the most steps by which an archive starts after its log's end. Its log may be overwritten by then.
	Lateness int
	// Torn is the share of write groups that reach the disk in pieces and out of order,
	// and Stale the share of logs in which one member stops being written.
	Torn, Stale float64
	// Options are those that the logs were written with.
	Options Options
}

// Action is what a step of a Ring has done.
type Action uint8

// The actions.
const (
	// Opened has made a log the current one, over what its files held.
	Opened Action = iota
	// Tore has written part of a group, and Wrote all of it.
	Tore
	Wrote
	// Finished has given a log's header its end.
	Finished
	// Copying has written part of an archive, and Archived the rest.
	Copying
	Archived
)

// Step is a moment at which a reader may look.
type Step struct {
	Action
	Log Log
	// Block starts the group that is being written, and SCN is above its records.
	Block uint32
	SCN   uint64
}

// player is a Ring at play.
type player struct {
	Ring
	*layout
	size    int
	threads []*ringThread
	copies  []*archiveCopy
	steps   int
	after   func(Step)
	err     error
}

type ringThread struct {
	// logs are those still to play. The first is being written if data is not nil.
	logs []Log
	data []byte
	at   int
	// groups has the open files of each online log. members are the current ones that are still written.
	groups  [][]*os.File
	members []*os.File
	// stale is the offset from which a member drops out, or 0.
	stale int
	// closed is a log whose header is finished only when its thread opens again.
	closed func()
}

// Play writes the logs, which are in order within each thread, and calls after at each step. The last
// log of each thread stays current unless it is closed. All others are archived by the end.
func (r Ring) Play(logs []Log, after func(Step)) error {
	options, err := r.Options.complete()
	p := &player{Ring: r, layout: newLayout(options), after: after}
	p.Groups, p.Members = cmp.Or(r.Groups, 3), cmp.Or(r.Members, 2)
	p.fail(errors.Join(err, os.MkdirAll(r.Online, 0o755), os.MkdirAll(r.Archive, 0o755)))
	byNumber := map[uint16]*ringThread{}
	for _, log := range logs {
		if p.size = max(p.size, int(log.Size)); byNumber[log.Thread] == nil {
			byNumber[log.Thread] = new(ringThread)
			p.threads = append(p.threads, byNumber[log.Thread])
		}
		byNumber[log.Thread].logs = append(byNumber[log.Thread].logs, log)
	}
	defer p.closeFiles()
	for _, t := range p.threads {
		p.create(t)
	}
	for t := p.next(); t != nil && p.err == nil; t = p.next() {
		if t.data == nil {
			p.open(t)
		} else {
			p.writeGroup(t)
		}
		p.archive()
	}
	for len(p.copies) > 0 && p.err == nil {
		p.archive()
	}
	return p.err
}

func (p *player) fail(err error) { p.err = cmp.Or(p.err, err) }

func (p *player) step(s Step) {
	if p.err == nil {
		p.after(s)
	}
}

func (p *player) closeFiles() {
	for _, t := range p.threads {
		for _, file := range slices.Concat(t.groups...) {
			_ = file.Close() // every write has been checked
		}
	}
}

func (p *player) put(files []*os.File, data []byte, at int) {
	for _, file := range files {
		_, err := file.WriteAt(data, int64(at))
		p.fail(err)
	}
}

// MemberPath returns a file of the online log that holds a log.
func (r Ring) MemberPath(log Log, member int) string {
	return filepath.Join(r.Online, fmt.Sprintf("redo%d_%d%c.log", log.Thread, int(log.Sequence)%cmp.Or(r.Groups, 3), 'a'+member))
}

// create makes a thread's online logs, as ones that have never been used.
func (p *player) create(t *ringThread) {
	first, err := os.ReadFile(t.logs[0].Path)
	if p.fail(err); p.err != nil {
		return
	}
	unused := make([]byte, p.size)
	copy(unused, p.header(first, func(f field) { f.u32(8, 0).u32(20, 0).zero(156, 160).zero(180, 204) }))
	for group := range p.Groups {
		t.groups = append(t.groups, nil)
		for member := range p.Members {
			file, err := os.Create(p.MemberPath(Log{Thread: t.logs[0].Thread, Sequence: uint32(group)}, member))
			if p.fail(err); err != nil {
				return
			}
			t.groups[group] = append(t.groups[group], file)
		}
		p.put(t.groups[group], unused, 0)
	}
}

// header returns an archived log's first two blocks as the online log has them.
func (p *player) header(archived []byte, edit func(field)) []byte {
	head, blocks := slices.Clone(archived[:2*p.BlockSize]), uint32(p.size/p.BlockSize-1)
	first, second := field{p.layout, head[:p.BlockSize]}.u32(24, blocks), field{p.layout, head[p.BlockSize:]}.u32(40, blocks)
	edit(second)
	checksum(first.bytes, 16)
	checksum(second.bytes, 14)
	return head
}

func noNextSCN(f field) { copy(f.bytes[192:], "\xFF\xFF\xFF\xFF\xFF\xFF") }

// scnAt reads an SCN of the 8-byte form.
func (p *player) scnAt(data []byte) uint64 {
	if wrap := p.number(data[4:6]); wrap&0x8000 == 0 {
		return wrap<<32 | p.number(data[:4])
	}
	return p.number(data[6:8])<<32 | p.number(data[:4])
}

// next returns the thread whose next write is due. A log is opened before any thread writes redo of its time.
func (p *player) next() (due *ringThread) {
	var lowest uint64
	for _, t := range p.threads {
		if len(t.logs) == 0 {
			continue
		}
		scn := t.logs[0].FirstSCN
		if t.data != nil {
			scn = p.scnAt(t.data[t.at+blockHeader+56:])
		}
		if due == nil || scn < lowest {
			due, lowest = t, scn
		}
	}
	return due
}

func (p *player) open(t *ringThread) {
	log := t.logs[0]
	data, err := os.ReadFile(log.Path)
	if p.fail(err); err != nil {
		return
	}
	if t.closed != nil {
		t.closed()
	}
	t.data, t.at, t.members, t.stale, t.closed = data, 2*p.BlockSize, t.groups[int(log.Sequence)%p.Groups], 0, nil
	if p.Members > 1 && p.chance(p.Stale) {
		t.stale = 1 + p.dice.IntN(len(data))
	}
	p.put(t.members, p.header(data, func(f field) {
		noNextSCN(f.u32(156, 0xFFFFFFFF).u32(200, 0).scn(220, log.FirstSCN).u32(236, 0x800000))
	}), 0)
	p.step(Step{Action: Opened, Log: log})
}

func (p *player) writeGroup(t *ringThread) {
	log, head := t.logs[0], t.data[t.at+blockHeader:]
	group := t.data[t.at:][:int(p.number(head[32:36]))*p.BlockSize]
	step := Step{Action: Tore, Log: log, Block: uint32(t.at / p.BlockSize), SCN: p.scnAt(head[56:])}
	if t.stale != 0 && t.at >= t.stale {
		gone := p.dice.IntN(len(t.members))
		t.members, t.stale = slices.Delete(slices.Clone(t.members), gone, gone+1), 0
	}
	if p.chance(p.Torn) {
		// The piece has its start or its end within a block, and lacks at least the middle of one.
		cut := p.dice.IntN(len(group)/p.BlockSize) * p.BlockSize
		for _, member := range t.members {
			if p.chance(0.5) {
				p.put([]*os.File{member}, group[:cut+p.BlockSize/4], t.at)
			} else {
				p.put([]*os.File{member}, group[cut+3*p.BlockSize/4:], t.at+cut+3*p.BlockSize/4)
			}
		}
		p.step(step)
	}
	p.put(t.members, group, t.at)
	step.Action, t.at = Wrote, t.at+len(group)
	if p.step(step); t.at == len(t.data) {
		p.finish(t)
	}
}

func (p *player) finish(t *ringThread) {
	log, data, members := t.logs[0], t.data, t.members
	if t.logs, t.data = t.logs[1:], nil; len(t.logs) == 0 && !log.Closed {
		return
	}
	finish := func() {
		p.put(members, p.header(data, func(field) {}), 0)
		p.copies = append(p.copies, &archiveCopy{log: log, data: data, due: p.steps + p.dice.IntN(p.Lateness+1)})
		p.step(Step{Action: Finished, Log: log})
	}
	if log.Closed && len(t.logs) > 0 && p.chance(0.5) {
		// A shutdown may leave the log current, with only its last block and the SCN of closing noted.
		p.put(members, p.header(data, func(f field) { noNextSCN(f.u32(200, 0).u32(236, 0x800000)) }), 0)
		t.closed = finish
		return
	}
	finish()
}

// archiveCopy is an archive that is still to be written.
type archiveCopy struct {
	log  Log
	data []byte
	due  int
	done int
}

// archive lets time pass, and writes a piece of each archive that is due. One file
// grows, and another has its full size from the start. A piece ends anywhere.
func (p *player) archive() {
	p.steps++
	for _, c := range p.copies {
		if c.due > p.steps {
			continue
		}
		file, err := os.OpenFile(filepath.Join(p.Archive, filepath.Base(c.log.Path)), os.O_CREATE|os.O_WRONLY, 0o644)
		if p.fail(err); err != nil {
			return
		}
		if c.done == 0 && p.chance(0.5) {
			p.fail(file.Truncate(int64(len(c.data))))
		}
		piece := c.data[c.done:min(c.done+1+p.dice.IntN(len(c.data)/2)>>p.dice.IntN(8), len(c.data))]
		p.put([]*os.File{file}, piece, c.done)
		p.fail(file.Close())
		if c.done += len(piece); c.done < len(c.data) {
			p.step(Step{Action: Copying, Log: c.log})
		} else {
			p.step(Step{Action: Archived, Log: c.log})
		}
	}
	p.copies = slices.DeleteFunc(p.copies, func(c *archiveCopy) bool { return c.done == len(c.data) })
}
