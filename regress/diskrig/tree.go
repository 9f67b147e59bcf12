package diskrig

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"syscall"
	"time"
)

// node is a file or a folder. It has one name at most.
type node struct {
	mode     uint32
	modified time.Time
	content
	// names and syncedNames are those of a folder, as programs see them and as they are on disk.
	names, syncedNames map[string]*node
	// place is where it is, or last was.
	place place

	// id is the kernel's number for it, and lookups how often the kernel has been given that.
	id, lookups uint64
}

func newNode(mode uint32) *node {
	n := &node{mode: mode, modified: time.Now()}
	if mode&syscall.S_IFMT == syscall.S_IFDIR {
		n.names, n.syncedNames = map[string]*node{}, map[string]*node{}
	}
	return n
}

func (n *node) path(below string) string {
	if n.place.folder == nil {
		return path.Clean(below)
	}
	return n.place.folder.path(path.Join(n.place.name, below))
}

// place is a name in a folder.
type place struct {
	folder *node
	name   string
}

func (p place) node() *node { return p.folder.names[p.name] }

// move is a change of names. A creation has no from, and a removal no to.
type move struct {
	node     *node
	from, to place
}

func (m move) places() []place {
	return slices.DeleteFunc([]place{m.from, m.to}, func(p place) bool { return p.folder == nil })
}

func (m move) touches(places map[place]bool) bool { return places[m.from] || places[m.to] }

func (m move) mark(places map[place]bool) {
	for _, p := range m.places() {
		places[p] = true
	}
}

// persist makes the move on the disk.
func (m move) persist() {
	if m.from.folder != nil {
		delete(m.from.folder.syncedNames, m.from.name)
	}
	if m.to.folder != nil {
		m.to.folder.syncedNames[m.to.name] = m.node
	}
}

// tree is all files and folders. Moves that share a name reach the disk in order; no others do.
type tree struct {
	root     *node
	unsynced []move
}

func (t *tree) move(m move) {
	if m.from.folder != nil {
		delete(m.from.folder.names, m.from.name)
	}
	if m.to.folder != nil {
		m.to.folder.names[m.to.name], m.node.place = m.node, m.to
	}
	for _, p := range m.places() {
		p.folder.modified = time.Now()
	}
	t.unsynced = append(t.unsynced, m)
}

// sync makes a file's bytes durable, or a folder's moves with the earlier ones that they rest on.
func (t *tree) sync(n *node) {
	n.sync()
	var due, rest []move
	needed := map[place]bool{}
	for _, m := range slices.Backward(t.unsynced) {
		if m.from.folder == n || m.to.folder == n || m.touches(needed) {
			m.mark(needed)
			due = append(due, m)
		} else {
			rest = append(rest, m)
		}
	}
	for _, m := range slices.Backward(due) {
		m.persist()
	}
	slices.Reverse(rest)
	t.unsynced = rest
}

func (t *tree) syncAll() {
	var walk func(*node)
	walk = func(n *node) {
		n.sync()
		for _, child := range n.names {
			walk(child)
		}
	}
	walk(t.root)
	for _, m := range t.unsynced {
		m.persist()
	}
	t.unsynced = nil
}

// afterPowerLoss returns a tree that shares nothing with this one, so a late write cannot reach it.
func (t *tree) afterPowerLoss(dice *rand.Rand) *tree {
	// The extremes are where a missing sync shows most surely, so they come often.
	keep := []float64{0, 0.5, 0.5, 1}[dice.IntN(4)]
	lost := map[place]bool{}
	for _, m := range t.unsynced {
		if dice.Float64() < keep && !m.touches(lost) {
			m.persist()
		} else {
			m.mark(lost)
		}
	}
	return &tree{root: t.root.survivor(dice)}
}

func (n *node) survivor(dice *rand.Rand) *node {
	left := newNode(n.mode)
	left.modified, left.now = n.modified, n.torn(dice)
	left.synced = bytes.Clone(left.now)
	for _, name := range slices.Sorted(maps.Keys(n.syncedNames)) {
		child := n.syncedNames[name].survivor(dice)
		left.names[name], left.syncedNames[name], child.place = child, child, place{left, name}
	}
	return left
}
