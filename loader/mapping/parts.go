package mapping

import (
	"slices"
	"sync"

	"github.com/redoload/redoload/loader/change"
)

// Parts implements change.Parted. Rows are not parted during a load, where each may depend on those before it.
func (r *Rows) Parts() []change.Part {
	if r.staged {
		return nil
	}
	parts := change.PartsOf(r.source)
	all := &tally{rows: r, counted: make([]bool, len(parts)), left: len(parts), counts: r.mapper.newCounts()}
	for i := range parts {
		parts[i].Rows = part{all, parts[i].Rows, i}
	}
	return parts
}

type part struct {
	all    *tally
	source change.Rows
	index  int
}

func (p part) Scan(visit func([]change.Row) error) error {
	rows := p.all.rows
	w := rows.mapper.workers.take()
	defer rows.mapper.workers.give(w)
	err := rows.scanWith(w, p.source, batchRows, visit)
	if err == nil {
		p.all.add(p.index, w)
	}
	return err
}

// tally adds up the parts' counts, each once, and gives them to the Rows when it has all.
type tally struct {
	sync.Mutex
	rows    *Rows
	counted []bool
	left    int
	counts  []Counts
}

func (t *tally) add(index int, w *worker) {
	t.Lock()
	defer t.Unlock()
	if t.counted[index] {
		return
	}
	t.counted[index] = true
	w.addTo(t.counts)
	if t.left--; t.left == 0 {
		t.rows.Counts = t.counts
	}
}

// worker is what one scan needs to itself.
type worker struct {
	batch
	// copies has the worker's own routes, since an expression keeps buffers. Where it is nil, the Mapper's are used.
	copies map[*change.Table]tableRoutes
	// counts has a place for each line, and used lists those that are not zero.
	counts []Counts
	used   []int
}

// begin readies the worker for a scan, in a time that does not grow with the tables.
func (w *worker) begin(lines int) {
	for _, line := range w.used {
		w.counts[line] = Counts{}
	}
	w.rows, w.used, w.counts = w.rows[:0], w.used[:0], append(w.counts, make([]Counts, lines-len(w.counts))...)
	w.reset()
}

func (w *worker) countsOf(line int) *Counts {
	counts := &w.counts[line]
	if !counts.used {
		counts.used, w.used = true, append(w.used, line)
	}
	return counts
}

func (w *worker) addTo(sums []Counts) {
	for _, line := range w.used {
		sums[line].Filtered += w.counts[line].Filtered
		for op, n := range w.counts[line].Ops {
			sums[line].Ops[op] += n
		}
	}
}

// tableRoutes is a table's routes. It repeats the first one's map and line, which is all that a plain row needs.
type tableRoutes struct {
	routes []*route
	first  *change.Map
	line   int
}

func tableRoutesOf(routes []*route) tableRoutes {
	if routes == nil {
		return tableRoutes{}
	}
	return tableRoutes{routes, routes[0].m, routes[0].line}
}

func (w *worker) routesOf(m *Mapper, table *change.Table) tableRoutes {
	if w.copies == nil {
		return tableRoutesOf(m.routes[table])
	}
	own, known := w.copies[table]
	if !known {
		routes := slices.Clone(m.routes[table])
		for i, r := range routes {
			routes[i] = r.copy()
		}
		own = tableRoutesOf(routes)
		w.copies[table] = own
	}
	return own
}

// copy returns a route that may be used beside r.
func (r *route) copy() *route {
	if !r.filters() && len(r.masks.computed)+len(r.shape.computed) == 0 {
		return r
	}
	twin := *r
	for _, filters := range []*[]*formula{&twin.rowFilters, &twin.changeFilters} {
		*filters = slices.Clone(*filters)
		for i, f := range *filters {
			(*filters)[i] = f.copy()
		}
	}
	for _, p := range []*projection{&twin.masks, &twin.shape} {
		p.computed = slices.Clone(p.computed)
		for i := range p.computed {
			p.computed[i].formula = p.computed[i].copy()
		}
	}
	return &twin
}

func (f *formula) copy() *formula { return &formula{f.Copy(), f.written} }

// workers holds those that no part is using.
type workers struct {
	sync.Mutex
	idle []*worker
}

func (ws *workers) take() *worker {
	ws.Lock()
	defer ws.Unlock()
	if n := len(ws.idle); n > 0 {
		w := ws.idle[n-1]
		ws.idle = ws.idle[:n-1]
		return w
	}
	return &worker{copies: map[*change.Table]tableRoutes{}}
}

func (ws *workers) give(w *worker) {
	ws.Lock()
	defer ws.Unlock()
	ws.idle = append(ws.idle, w)
}
