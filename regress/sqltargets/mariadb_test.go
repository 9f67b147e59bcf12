package sqltargets

import (
	"testing"

	"github.com/redoload/redoload/regress/dbrig"
	"github.com/redoload/redoload/regress/targettest"
)

func TestMariaDB(t *testing.T) {
	t.Parallel()
	certificate := selfSigned(t)
	server := dbrig.MariaDB(t, "--max-allowed-packet=4M", "--ssl-ca="+certificate, "--ssl-cert="+certificate, "--ssl-key="+certificate)
	mysqlTests{server, certificate}.run(t)
	f := fixture{
		fresh: func(t *testing.T) database {
			db := server.NewDatabase(t)
			return through(t, db.DB, "`", "output~sql~synch~"+db.URL)
		},
		rejects: func(sample targettest.Sample) string {
			return map[string]string{"1500-02-29T00:00:00": "Julian", "-0299-06-01T00:00:00": "year is before 1"}[sample.Text]
		},
	}
	f.run(t)
	t.Run("compare beside a takeover", f.repairBesideATakeover)
	t.Run("compare spares children", func(t *testing.T) { repairSparesChildren(t, f.fresh(t)) })
}
