package health

import (
	"context"
	"fmt"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/oracle/session"
)

// Server is an outbound server.
type Server struct {
	Name string `json:"name"`
	// Status is ATTACHED, DETACHED, DISABLED or ABORTED, and State what a running server is doing.
	Status string `json:"status"`
	State  string `json:"state,omitempty"`
	Error  string `json:"error,omitempty"`
	// AcknowledgedSCN is that of the processed low position, below which no client can attach.
	AcknowledgedSCN uint64 `json:"acknowledged_scn"`
	// Service follows the instance that owns the queue.
	Service string `json:"service,omitempty"`

	Acknowledged   []byte `json:"-"`
	User           string `json:"-"`
	Capture        string `json:"-"`
	SourceDatabase string `json:"-"`
	StartSCN       uint64 `json:"-"`
	// Selective says that it has a positive rule set. Without one, it takes all.
	Selective bool `json:"-"`
}

// Process is a capture process.
type Process struct {
	Name string `json:"name"`
	// Status is ENABLED, DISABLED or ABORTED, and State what a running process is doing.
	Status string `json:"status"`
	State  string `json:"state,omitempty"`
	Error  string `json:"error,omitempty"`
	// Lag is from the writing of the last redo record that it read to that reading.
	Lag *float64 `json:"lag_seconds,omitempty"`
	// RequiredSCN is where it would begin to read after a restart.
	RequiredSCN uint64 `json:"required_scn"`

	Downstream bool              `json:"-"`
	SourceDBID uint32            `json:"-"`
	Selective  bool              `json:"-"`
	Parameters map[string]string `json:"-"`
}

// Mode is that of a downstream capture.
func (p *Process) Mode() grammar.DownstreamMode {
	if p.Parameters["DOWNSTREAM_REAL_TIME_MINE"] == "Y" {
		return grammar.ModeRealTime
	}
	return grammar.ModeArchivedLog
}

// Start returns the statement that starts it.
func (p *Process) Start() string { return "EXEC DBMS_CAPTURE_ADM.START_CAPTURE('" + p.Name + "');" }

// Stopped reports whether no client can attach.
func (s *Server) Stopped() bool { return s.Status == "ABORTED" || s.Status == "DISABLED" }

// Start returns the statement that starts it.
func (s *Server) Start() string { return "EXEC DBMS_XSTREAM_ADM.START_OUTBOUND('" + s.Name + "');" }

// ReadServer returns nil if there is none of that name.
func ReadServer(ctx context.Context, s *session.Session, name string) (*Server, error) {
	rows, err := query(ctx, s, "SELECT o.status, o.connect_user, o.capture_name, o.source_database, o.start_scn, a.error_message, a.rule_set_name, "+
		"p.processed_low_scn, p.processed_low_position, q.network_name, v.state FROM dba_xstream_outbound o "+
		"LEFT JOIN dba_apply a ON a.apply_name = o.server_name LEFT JOIN dba_xstream_outbound_progress p ON p.server_name = o.server_name "+
		"LEFT JOIN dba_queues q ON q.owner = o.queue_owner AND q.name = o.queue_name "+
		"LEFT JOIN gv$xstream_outbound_server v ON v.server_name = o.server_name WHERE o.server_name = :1", name)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	r := rows[0]
	return &Server{
		Name: name, Status: r.text(0), User: r.text(1), Capture: r.text(2), SourceDatabase: r.text(3), StartSCN: r.number(4), Error: oneLine(r.text(5)),
		Selective: r.text(6) != "", AcknowledgedSCN: r.number(7), Acknowledged: []byte(r.text(8)), Service: r.text(9), State: r.text(10),
	}, nil
}

// ReadProcess returns nil if there is none of that name.
func ReadProcess(ctx context.Context, s *session.Session, name string) (*Process, error) {
	rows, err := query(ctx, s, "SELECT c.status, c.error_message, c.capture_type, c.source_dbid, c.required_checkpoint_scn, c.rule_set_name, "+
		"v.state, v.capture_time, v.capture_message_create_time FROM dba_capture c "+
		"LEFT JOIN gv$xstream_capture v ON v.capture_name = c.capture_name WHERE c.capture_name = :1", name)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	r := rows[0]
	p := &Process{
		Name: name, Status: r.text(0), Error: oneLine(r.text(1)), Downstream: r.text(2) == "DOWNSTREAM", SourceDBID: uint32(r.number(3)),
		RequiredSCN: r.number(4), Selective: r.text(5) != "", State: r.text(6), Lag: seconds(r.clock(7), r.clock(8)), Parameters: map[string]string{},
	}
	rows, err = query(ctx, s, "SELECT parameter, value FROM dba_capture_parameters WHERE capture_name = :1", name)
	for _, r := range rows {
		p.Parameters[strings.ToUpper(r.text(0))] = strings.ToUpper(r.text(1))
	}
	return p, err
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (r *Report) readCapture(ctx context.Context, s *session.Session, input grammar.Input) (err error) {
	const create = `"redoload check --connect FILE" says what is missing`
	if r.Server, err = ReadServer(ctx, s, input.XStream.Server); err != nil {
		return err
	} else if r.Server == nil {
		r.problem("there is no outbound server "+input.XStream.Server, create)
		return nil
	}
	if r.Server.Stopped() {
		r.problem("the outbound server is "+r.Server.Status, r.Server.Start())
	}
	if r.Process, err = ReadProcess(ctx, s, r.Server.Capture); err != nil {
		return err
	} else if r.Process == nil {
		r.problem("the outbound server has no capture process in its database", create)
		return nil
	}
	if down := input.Oracle.Downstream; down != nil {
		r.Mode, r.StartAfterRestart = r.Process.Mode().String(), r.Process.Mode() == grammar.ModeArchivedLog
		if down.Mode != grammar.ModeAsReported && down.Mode != r.Process.Mode() {
			r.problem(fmt.Sprintf("downstream~mode is %s, but the capture runs in %s mode", down.Mode, r.Mode), create)
		}
	}
	r.judgeProcess()
	return nil
}

// judgeProcess matches states by how they begin, as they carry suffixes.
func (r *Report) judgeProcess() {
	p := r.Process
	const register = "ALTER DATABASE REGISTER LOGICAL LOGFILE 'file' FOR '%s';"
	switch {
	case p.Status != "ENABLED" || p.State == "":
		what := "the capture process is " + p.Status
		if p.Status == "ENABLED" {
			what += " but does not run"
		}
		what += ", and START_CAPTURE must be called by hand"
		if r.StartAfterRestart {
			what += ", as after every restart of a downstream in archived-log mode"
		}
		cure := []string{p.Start()}
		if p.Error != "" {
			cure = []string{"-- remove the cause of its error, then:", p.Start()}
		}
		r.StartByHand = true
		r.problem(what, cure...)
	case strings.HasPrefix(p.State, "WAITING FOR DICTIONARY REDO"):
		r.problem("the capture process waits for the logs that hold the source's dictionary",
			"-- switch the source's log; if they are older than the transport, copy each and run:", fmt.Sprintf(register, p.Name))
	case strings.HasPrefix(p.State, "PAUSED FOR FLOW CONTROL") && r.Server.Status == "ATTACHED":
		r.problem("the capture process is paused, as its changes are not taken fast enough",
			"speed the loader's target up, or enlarge streams_pool_size")
	}
}
