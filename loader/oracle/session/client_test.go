package session

import (
	"testing"

	"github.com/redoload/redoload/loader/change"
)

func TestClientDescriptor(t *testing.T) {
	const head = "(DESCRIPTION=(ENABLE=broken)(CONNECT_TIMEOUT=15)"
	plain := func(host string) string {
		return head + "(ADDRESS=(PROTOCOL=TCP)(HOST=" + host + ")(PORT=1521))(CONNECT_DATA=(SERVICE_NAME=SYS$SYS.Q$_XOUT_5)(SERVER=DEDICATED)))"
	}
	const two = "(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=a)(PORT=1521))(ADDRESS=(PROTOCOL=TCP)(HOST=b)(PORT=1521))(CONNECT_DATA=(SERVICE_NAME=SYS$SYS.Q$_XOUT_5)))"
	for connect, want := range map[string]string{
		"localhost/SYS$SYS.Q$_XOUT_5:shared": plain("localhost"),
		two:                                  "(DESCRIPTION_LIST=(LOAD_BALANCE=off)(FAILOVER=on)" + plain("a") + plain("b") + ")",
		"tcps://db:2484/S": head + "(ADDRESS=(PROTOCOL=TCPS)(HOST=db)(PORT=2484))(CONNECT_DATA=(SERVICE_NAME=S)(SERVER=DEDICATED))" +
			"(SECURITY=(SSL_SERVER_DN_MATCH=TRUE)))",
	} {
		d, err := New(settings(connect))
		check(t, err)
		if got, err := d.ClientDescriptor(); err != nil || got != want {
			t.Errorf("%s gives %v\n got %s\nwant %s", connect, err, got, want)
		}
		d.oracle.Connection.Wallet = "/wallets/a(1)"
		_, err = d.ClientDescriptor()
		wantError(t, err, change.Misconfigured, "parenthesis")
	}
}
