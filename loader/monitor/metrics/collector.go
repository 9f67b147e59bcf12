package metrics

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// collector reads the counters when it is scraped, so a run pays nothing in between.
type collector struct{ *Server }

// Describe implements prometheus.Collector. It names none, as some metrics are missing while they are not known.
func (collector) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (c collector) Collect(ch chan<- prometheus.Metric) {
	out, f := samples{ch, c.loader}, c.live.Figures()
	const rows = "Rows that the target has committed."
	for _, t := range f.Tables {
		out.counter("rows_total", rows, float64(t.Counts.Inserts), "table", t.Table, "op", "insert")
		out.counter("rows_total", rows, float64(t.Counts.Updates), "table", t.Table, "op", "update")
		out.counter("rows_total", rows, float64(t.Counts.Deletes), "table", t.Table, "op", "delete")
		out.counter("rows_total", rows, float64(t.Counts.Loaded), "table", t.Table, "op", "load")
	}
	out.counter("transactions_total", "Source transactions that have been delivered.", float64(f.Transactions))
	out.counter("filtered_total", "Changes that a filter has kept from the target.", float64(f.Total.Filtered))
	out.counter("missing_total", "Updates and deletes that found no row in the target.", float64(f.Total.Missing))
	out.counter("discarded_total", "Changes that went to the discard file.", float64(f.Total.Discarded))
	const retries = "Failures that were tried again."
	out.counter("retries_total", retries, float64(f.SourceRetries), "side", "source")
	out.counter("retries_total", retries, float64(f.TargetRetries), "side", "target")
	t := f.Seconds
	for stage, seconds := range map[string]float64{"source": t.Source, "mapping": t.Mapping, "target": t.Target, "idle": t.Idle} {
		out.counter("stage_seconds_total", "Where the run's time has gone.", seconds, "stage", stage)
	}
	out.gauge("healthy", "1 while the health route answers 200.", flag(c.ailment(f) == ""))
	out.sight(c.seen())
	if f.Checkpointed.IsZero() {
		return
	}
	out.gauge("position_scn", "The SCN that the target is complete through.", float64(f.SCN))
	out.gauge("unresolved_discards", "Changes that wait in the discard file.", float64(f.Unresolved))
	out.gauge("open_transactions", "Open transactions with selected rows.", float64(f.Open))
	out.gauge("spill_bytes", "Disk space that spilled rows take.", float64(f.Spilled))
	out.moment("last_checkpoint_timestamp_seconds", "When the run last finished a checkpoint, with or without rows.", f.Checkpointed)
	out.moment("last_commit_timestamp_seconds", "The source's time of the last commit that gave the target a row.", f.LastCommitTime)
	if f.Oldest != nil {
		out.moment("oldest_open_timestamp_seconds", "When the oldest open transaction began.", f.Oldest.Began)
	}
}

func (s samples) sight(sight Sight) {
	if s.gauge("lag_known", "1 if the last look at the source gave the lag.", flag(sight.Seconds != nil)); sight.Seconds != nil {
		s.gauge("lag_seconds", "The age of the oldest change that the target lacks.", *sight.Seconds)
	}
	if sight.SCNs != nil {
		s.gauge("lag_scns", "The source's SCN less the position's.", float64(*sight.SCNs))
	}
	if sight.Capture != nil {
		s.gauge("capture_healthy", "1 if the XStream capture and the transport of redo show no problem.", flag(*sight.Capture))
	}
	for _, log := range sight.Logs {
		thread := strconv.Itoa(int(log.Thread))
		s.gauge("needed_log_sequence", "The oldest log that must be kept.", float64(log.Sequence), "thread", thread)
		s.gauge("needed_log_at_risk", "1 if a needed log is missing, or may soon be removed.", flag(log.Warning != ""), "thread", thread)
	}
}

// samples sends metrics. Labels come as pairs of a name and a value.
type samples struct {
	ch     chan<- prometheus.Metric
	loader string
}

func (s samples) send(kind prometheus.ValueType, name, help string, value float64, pairs []string) {
	labels := prometheus.Labels{"loader": s.loader}
	for i := 0; i < len(pairs); i += 2 {
		labels[pairs[i]] = pairs[i+1]
	}
	desc := prometheus.NewDesc("redoload_"+name, help, nil, labels)
	metric, err := prometheus.NewConstMetric(desc, kind, value)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	s.ch <- metric
}

func (s samples) counter(name, help string, value float64, labels ...string) {
	s.send(prometheus.CounterValue, name, help, value, labels)
}

func (s samples) gauge(name, help string, value float64, labels ...string) {
	s.send(prometheus.GaugeValue, name, help, value, labels)
}

func (s samples) moment(name, help string, at time.Time) {
	if !at.IsZero() {
		s.gauge(name, help, float64(at.UnixMilli())/1000)
	}
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
