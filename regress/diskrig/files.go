package diskrig

import (
	"bytes"
	"maps"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

const noSpace = fuse.Status(syscall.ENOSPC)

// files answers the kernel, which has checked names and kinds before it asks.
// It lets the kernel cache no name, so a loss of power needs no new mount.
type files struct {
	fuse.RawFileSystem
	steps *line

	mutex   sync.Mutex
	tree    *tree
	watched bool
	// room is how far files may still grow, or negative.
	room int64
	// known are the nodes that the kernel has a number for, and listings the open folders.
	known    map[uint64]*node
	listings map[uint64][]fuse.DirEntry
	lastID   uint64
}

func newFiles(steps *line) *files {
	root := newNode(syscall.S_IFDIR | 0o700)
	root.id = fuse.FUSE_ROOT_ID
	return &files{
		RawFileSystem: fuse.NewDefaultRawFileSystem(), steps: steps, tree: &tree{root: root}, room: -1,
		known: map[uint64]*node{root.id: root}, listings: map[uint64][]fuse.DirEntry{}, lastID: root.id,
	}
}

func (f *files) lock() (unlock func()) {
	f.mutex.Lock()
	return f.mutex.Unlock
}

func (f *files) number(n *node) uint64 {
	if n.id == 0 {
		f.lastID++
		n.id = f.lastID
	}
	return n.id
}

func (f *files) introduce(n *node, out *fuse.EntryOut) fuse.Status {
	out.NodeId = f.number(n)
	f.known[n.id] = n
	n.lookups++
	return describe(n, &out.Attr)
}

func describe(n *node, out *fuse.Attr) fuse.Status {
	size := uint64(len(n.now))
	*out = fuse.Attr{Ino: n.id, Mode: n.mode, Size: size, Blocks: (size + sector - 1) / sector, Blksize: 4096}
	out.Uid, out.Gid = uint32(os.Getuid()), uint32(os.Getgid())
	if n.place.folder == nil || n.place.node() == n {
		out.Nlink = 1
	}
	out.SetTimes(&n.modified, &n.modified, &n.modified)
	return fuse.OK
}

func (f *files) Lookup(_ <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	defer f.lock()()
	if n := f.known[in.NodeId].names[name]; n != nil {
		return f.introduce(n, out)
	}
	return fuse.ENOENT
}

func (f *files) Forget(id, lookups uint64) {
	defer f.lock()()
	if n := f.known[id]; n != nil && id != fuse.FUSE_ROOT_ID {
		if n.lookups -= lookups; n.lookups == 0 {
			delete(f.known, id)
		}
	}
}

func (f *files) GetAttr(_ <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	defer f.lock()()
	return describe(f.known[in.NodeId], &out.Attr)
}

func (f *files) SetAttr(_ <-chan struct{}, in *fuse.SetAttrIn, out *fuse.AttrOut) fuse.Status {
	if size, set := in.GetSize(); set {
		if status := f.change(&in.InHeader, Truncate, in.NodeId, "", func() fuse.Status {
			return f.edit(in.NodeId, edit{at: int(size)})
		}); !status.Ok() {
			return status
		}
	}
	defer f.lock()()
	n := f.known[in.NodeId]
	if mode, set := in.GetMode(); set {
		n.mode = n.mode&syscall.S_IFMT | mode
	}
	if modified, set := in.GetMTime(); set {
		n.modified = modified
	}
	return describe(n, &out.Attr)
}

func (f *files) edit(id uint64, e edit) fuse.Status {
	f.known[id].edit(e)
	f.known[id].modified = time.Now()
	return fuse.OK
}

func (f *files) create(in *fuse.InHeader, name string, mode uint32, out *fuse.EntryOut) fuse.Status {
	return f.change(in, Create, in.NodeId, name, func() fuse.Status {
		n := newNode(mode)
		if n.names != nil && f.room == 0 {
			return noSpace
		}
		f.tree.move(move{node: n, to: place{f.known[in.NodeId], name}})
		return f.introduce(n, out)
	})
}

func (f *files) Create(_ <-chan struct{}, in *fuse.CreateIn, name string, out *fuse.CreateOut) fuse.Status {
	out.OpenFlags = fuse.FOPEN_KEEP_CACHE
	return f.create(&in.InHeader, name, syscall.S_IFREG|in.Mode&0o7777, &out.EntryOut)
}

func (f *files) Mkdir(_ <-chan struct{}, in *fuse.MkdirIn, name string, out *fuse.EntryOut) fuse.Status {
	return f.create(&in.InHeader, name, syscall.S_IFDIR|in.Mode&0o7777, out)
}

func (f *files) Unlink(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return f.change(in, Remove, in.NodeId, name, func() fuse.Status {
		return f.rename(place{f.known[in.NodeId], name}, place{})
	})
}

func (f *files) Rmdir(cancel <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return f.Unlink(cancel, in, name)
}

func (f *files) Rename(_ <-chan struct{}, in *fuse.RenameIn, from, to string) fuse.Status {
	const noReplace = 1
	if in.Flags&^noReplace != 0 {
		return fuse.EINVAL
	}
	return f.change(&in.InHeader, Rename, in.Newdir, to, func() fuse.Status {
		return f.rename(place{f.known[in.NodeId], from}, place{f.known[in.Newdir], to})
	})
}

// rename removes what has nowhere to go.
func (f *files) rename(from, to place) fuse.Status {
	n, displaced := from.node(), from.node()
	if to.folder != nil {
		displaced = to.node()
	}
	if n == nil {
		return fuse.ENOENT
	} else if displaced != nil && len(displaced.names) > 0 {
		return fuse.Status(syscall.ENOTEMPTY)
	}
	f.tree.move(move{n, from, to})
	return fuse.OK
}

func (f *files) Open(_ <-chan struct{}, _ *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	out.OpenFlags = fuse.FOPEN_KEEP_CACHE
	return fuse.OK
}

func (f *files) Read(_ <-chan struct{}, in *fuse.ReadIn, buffer []byte) (fuse.ReadResult, fuse.Status) {
	defer f.lock()()
	data := f.known[in.NodeId].now
	n := copy(buffer[:in.Size], data[min(int(in.Offset), len(data)):])
	return fuse.ReadResultData(buffer[:n]), fuse.OK
}

func (f *files) Write(_ <-chan struct{}, in *fuse.WriteIn, data []byte) (written uint32, status fuse.Status) {
	write := func() fuse.Status {
		if growth := int64(in.Offset) + int64(len(data)-len(f.known[in.NodeId].now)); f.room >= 0 && growth > 0 {
			fits := int64(len(data)) - max(growth-f.room, 0)
			if f.room = max(f.room-growth, 0); fits <= 0 {
				return noSpace
			}
			data = data[:fits]
		}
		written = uint32(len(data))
		return f.edit(in.NodeId, edit{int(in.Offset), bytes.Clone(data)})
	}
	if in.WriteFlags&fuse.WRITE_CACHE != 0 {
		// The kernel writes mapped memory back when it likes, which is no step of a program.
		defer f.lock()()
		status = write()
	} else {
		status = f.change(&in.InHeader, Write, in.NodeId, "", write)
	}
	return written, status
}

func (f *files) Fsync(_ <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	return f.change(&in.InHeader, Sync, in.NodeId, "", func() fuse.Status {
		f.tree.sync(f.known[in.NodeId])
		return fuse.OK
	})
}

func (f *files) FsyncDir(cancel <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	return f.Fsync(cancel, in)
}

func (f *files) OpenDir(_ <-chan struct{}, _ *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	defer f.lock()()
	f.lastID++
	out.Fh = f.lastID
	return fuse.OK
}

func (f *files) ReadDir(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	defer f.lock()()
	if names := f.known[in.NodeId].names; in.Offset == 0 {
		var listing []fuse.DirEntry
		for _, name := range slices.Sorted(maps.Keys(names)) {
			listing = append(listing, fuse.DirEntry{Name: name, Mode: names[name].mode, Ino: f.number(names[name])})
		}
		f.listings[in.Fh] = listing
	}
	for _, entry := range f.listings[in.Fh][in.Offset:] {
		if !out.AddDirEntry(entry) {
			break
		}
	}
	return fuse.OK
}

func (f *files) ReleaseDir(in *fuse.ReleaseIn) {
	defer f.lock()()
	delete(f.listings, in.Fh)
}

func (f *files) StatFs(_ <-chan struct{}, _ *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	defer f.lock()()
	const blocks = 1 << 30
	free := uint64(blocks)
	if f.room >= 0 {
		free = min(free, uint64(f.room)/sector)
	}
	*out = fuse.StatfsOut{Blocks: blocks, Bfree: free, Bavail: free, Bsize: sector, Frsize: sector, NameLen: 255}
	return fuse.OK
}
