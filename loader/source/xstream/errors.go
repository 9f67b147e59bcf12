package xstream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/session"
	"github.com/redoload/redoload/loader/source/xstream/oci"
)

const createCure = `correct the name in input~xstream, and in a CDB connect to the root's service; "redoload script FILE source" prints how to create the server`

// explain gives a failure of the library its kind and its cure. It goes by the number, as the text may be in any language.
func (s *server) explain(ctx context.Context, err error, from cursor) error {
	failure, ok := errors.AsType[*oci.Error](err)
	if !ok {
		return err
	}
	if isBelowLow(err) {
		_ = s.describe(ctx) // or else the earlier facts are shown
		passed := s.passed(from)
		passed.Cause = fmt.Errorf("%w: %w", passed.Cause, err)
		return passed
	}
	explained := change.Stopf("the outbound server %s at %s: %w", s.name, s.capture, err)
	if cure, passing := s.passingCure(ctx, failure.Code); passing {
		explained.Kind, explained.Cure = change.Passing, cure
		// A run that follows never gives up, and its warnings have only the first line.
		if cure != "" && !s.told[failure.Code] {
			s.told[failure.Code] = true
			slog.Warn(fmt.Sprintf("if ORA-%05d lasts: %s", failure.Code, cure))
		}
	} else {
		explained.Cure = s.stopCure(failure.Code)
	}
	return explained
}

// isBelowLow reports whether an attach has failed for its position.
func isBelowLow(err error) bool {
	const badArgument = 21560
	failure, ok := errors.AsType[*oci.Error](err)
	return ok && failure.Code == badArgument && failure.Call == "OCIXStreamOutAttach"
}

func (s *server) passingCure(ctx context.Context, code int) (cure string, passing bool) {
	switch code {
	case 26812:
		return "a server takes one client; stop the other, or have a DBA end its session if it is dead" +
			s.ask(ctx, ": %s", "SELECT 'SID', sid, 'of instance', inst_id, 'from', machine, program FROM gv$session WHERE module = 'XStream' "+
				"AND NVL(program, '-') NOT LIKE 'oracle@%'"), true
	case 26653, 23656, 26928:
		return "the server is slow to start; have a DBA raise streams_pool_size", true
	case 26914, 26804, 26877:
		return fmt.Sprintf("start what has stopped: EXEC DBMS_CAPTURE_ADM.START_CAPTURE('%s'); EXEC DBMS_XSTREAM_ADM.START_OUTBOUND('%s');", s.captureName, s.name) +
			s.ask(ctx, " the capture is %s", "SELECT status, error_message FROM dba_capture WHERE capture_name = :1", s.captureName), true
	case 26913, 25303:
		return fmt.Sprintf("the queue is on another RAC instance; set the capture's use_rac_service to Y, and give %s~connect the SCAN address and the queue's service", s.side()) +
			s.ask(ctx, ", %s", "SELECT q.network_name FROM dba_queues q JOIN dba_xstream_outbound o ON o.queue_owner = q.owner AND o.queue_name = q.name "+
				"WHERE o.server_name = :1", s.name), true
	case 12170, 12505, 12514, 12541, 12543, 12545:
		return fmt.Sprintf("check the host, the port and the service in %s~connect, and that the listener runs", s.side()), true
	case 28, 1012, 1013, 1033, 1034, 1089, 1090, 1092, 1109, 2396, 3113, 3114, 3135, 3156, 25402, 25408, 28864, 28865,
		18, 20, 12152, 12153, 12516, 12518, 12519, 12520, 12521, 12526, 12527, 12528, 12535, 12537, 12547, 12564, 12570, 12571, 12609:
		return "", true
	}
	return "", false
}

func (s *server) stopCure(code int) string {
	user := s.login.User
	switch code {
	case 26957, 26958:
		return `the position is damaged, or is another server's; go on from its SCN with "redoload position FILE --set-scn N"`
	case 26701, 26825:
		return createCure
	case 26827:
		return fmt.Sprintf("EXEC DBMS_XSTREAM_ADM.ALTER_OUTBOUND(server_name => '%s', connect_user => '%s');", s.name, user)
	case 26922:
		return "GRANT LOGMINING TO " + user + ";"
	case 1017:
		return "correct oracle~user or oracle~password; the user must have that password on the database that captures"
	case 28000, 28001:
		return "have a DBA unlock " + user + ", or renew its password"
	case 26947:
		return "ALTER SYSTEM SET enable_goldengate_replication=TRUE SCOPE=BOTH;"
	case 26908:
		return "XStream needs SERVER=DEDICATED; connect to a service that offers a dedicated server"
	case 26926, 1291:
		return fmt.Sprintf("restore the missing log, and run ALTER DATABASE REGISTER LOGICAL LOGFILE 'NAME' FOR '%s'; if it is lost, create the server anew, and %s",
			s.captureName, skipCure("--set-scn"))
	case 26744:
		return "the capture has met a table that it does not support; exclude that from its rules with DBMS_XSTREAM_ADM.ALTER_OUTBOUND, and start it again"
	case 4031:
		return "raise streams_pool_size, or the capture's max_sga_size"
	case 28759:
		return fmt.Sprintf("the client library cannot open the wallet %q of %s~wallet; that folder must hold a readable cwallet.sso", s.login.Wallet, s.side())
	case 29024:
		return fmt.Sprintf("add the certificate of the server's authority to the wallet %q of %s~wallet", s.login.Wallet, s.side())
	case 26876, 26867, 26872, 26873, 26811, 26884, 26824:
		return "this is a fault of redoload's; please report it. The next run goes on from the position"
	}
	return ""
}

// ask puts what a query finds into a cure. If that fails, the cure goes without.
func (s *server) ask(ctx context.Context, format, query string, args ...any) string {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	db, err := s.capture.Connect(ctx, session.Mining)
	if err != nil {
		return ""
	}
	defer db.Close()
	row, _ := first(ctx, db, query, args...)
	var words []string
	for _, value := range row {
		words = append(words, strings.Fields(session.Text(value))...)
	}
	if len(words) == 0 {
		return ""
	}
	return fmt.Sprintf(format, strings.Join(words, " "))
}
