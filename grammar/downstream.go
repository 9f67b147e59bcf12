package grammar

// Downstream is a second database that receives the source's redo and captures the changes.
type Downstream struct {
	// Connection has the source's user and password, and nothing else of the source's.
	Connection Connection
	DBName     string
	Mode       DownstreamMode
}

// DownstreamMode is how the source's redo is read on the downstream database.
type DownstreamMode uint8

// The modes. ModeAsReported leaves it to the database.
const (
	ModeAsReported DownstreamMode = iota
	ModeRealTime
	ModeArchivedLog
)

func (m DownstreamMode) String() string {
	return [...]string{"as reported", "real-time", "archived-log"}[m]
}

const (
	downstreamConnect = "downstream~connect"
	downstreamDBName  = "downstream~dbname"
)

func downstreamDirectives() []directive {
	capturing := []InputKind{InputLogMiner, InputXStream}
	return []directive{{
		keywords: downstreamConnect, fields: []field{anyText("HOST:PORT/SERVICE")}, inputs: capturing,
		meaning: "A second database that receives the source's redo and does the capture; in a CDB, its root. Any `downstream~` line " +
			"needs this one and the next. The user and password are the source's, and nothing else is.",
		set: func(d *draft, l *line) {
			d.downstream().Connection.Connect, d.downstream().Connection.At = arg[string](l, 0), l.field(0).place()
		},
	}, {
		keywords: downstreamDBName, fields: []field{upperCase("NAME")}, inputs: capturing,
		meaning: "The name that this database must have.",
		set:     func(d *draft, l *line) { d.downstream().DBName = arg[string](l, 0) },
	}, {
		keywords: "downstream~tls", inputs: capturing,
		fields:    []field{choice("mode", []string{"disable", "one-way", "two-way"}, []TLS{TLSDisable, TLSOneWay, TLSTwoWay}).orNothing()},
		meaning:   "As `oracle~tls`, for this database.",
		otherwise: "`disable`",
		set:       func(d *draft, l *line) { d.downstream().Connection.TLS = arg[TLS](l, 0) },
	}, {
		keywords: "downstream~wallet", fields: []field{filePath("DIR")}, inputs: capturing,
		meaning:   "As `oracle~wallet`, for this database.",
		otherwise: "the system's trusted certificates",
		set:       func(d *draft, l *line) { d.downstream().Connection.Wallet = arg[string](l, 0) },
	}, {
		keywords: "downstream~mode", inputs: capturing,
		fields:    []field{choice("mode", []string{"real-time", "archived-log"}, []DownstreamMode{ModeRealTime, ModeArchivedLog}).orNothing()},
		meaning:   "Whether the redo is read from standby logs as it arrives, or from each log once it is archived.",
		otherwise: "what the database reports",
		set:       func(d *draft, l *line) { d.downstream().Mode = arg[DownstreamMode](l, 0) },
	}}
}

func (d *draft) downstream() *Downstream {
	if d.Input.Oracle.Downstream == nil {
		d.Input.Oracle.Downstream = &Downstream{}
	}
	return d.Input.Oracle.Downstream
}

func (d *draft) finishDownstream() {
	down, source := d.Input.Oracle.Downstream, d.Input.Oracle.Connection
	if down == nil || !d.servesInput(&downstreamDirectives()[0]) {
		return
	}
	down.Connection.User, down.Connection.Password = source.User, source.Password
	if l := d.soundLine("downstream~mode"); l != nil && down.Mode == ModeRealTime && d.Input.Kind == InputLogMiner {
		l.fail(l.field(0).mistakef("LogMiner mines only whole logs on a downstream database; write archived-log, and bound the delay " +
			"with ARCHIVE_LAG_TARGET on the source; or use input~xstream"))
	}
	d.require(downstreamConnect, downstreamConnect+"~HOST:PORT/SERVICE, or remove every downstream~ line")
	d.require(downstreamDBName, downstreamDBName+"~NAME, or remove every downstream~ line")
}
