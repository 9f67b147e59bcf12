package session

import (
	"fmt"
	"testing"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/oraclerig"
)

func TestFactsOfEachRelease(t *testing.T) {
	for _, o := range []oraclerig.Options{{Version: 11}, {Version: 12}, {Version: 19, PDB: "HRPDB"}, {Version: 23, PDB: "HRPDB"}} {
		t.Run(fmt.Sprint(o.Version), func(t *testing.T) {
			o.Password, o.Zone = secret, time.FixedZone("", 2*60*60)
			server, err := oraclerig.Start(o)
			check(t, err)
			t.Cleanup(server.Close)
			oracle := settings(server.Address() + "/" + server.Service())
			oracle.Connection.User, oracle.DBName, oracle.PDB = server.User(), oraclerig.Name, o.PDB
			cdb := o.PDB != ""
			for _, where := range []Where{Mining, Tables} {
				s, err := connect(t, oracle, where)
				check(t, err)
				f := s.Facts()
				if f.Major != o.Version || f.CDB != cdb || f.PDB != o.PDB || f.InPDB != (cdb && where == Tables) ||
					(f.Container > 2) != cdb || f.DBID == 0 || f.Charset != "AL32UTF8" || f.HostZone.String() != "+02:00" {
					t.Errorf("got %+v", f)
				}
			}
			if cdb {
				oracle.PDB = "MISSING"
				_, err = connect(t, oracle, Tables)
				wantError(t, err, change.Misconfigured, o.PDB)
			}
		})
	}
}
