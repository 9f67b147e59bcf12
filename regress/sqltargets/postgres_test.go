package sqltargets

import (
	"testing"

	"github.com/redoload/redoload/regress/dbrig"
	"github.com/redoload/redoload/regress/require"
	"github.com/redoload/redoload/regress/targettest"
)

func TestPostgreSQL(t *testing.T) {
	t.Parallel()
	server := dbrig.Postgres(t)
	f := fixture{
		fresh: func(t *testing.T) database {
			db := server.NewDatabase(t)
			return through(t, db.DB, `"`, "output~sql~synch~"+db.URL)
		},
		rejects: func(sample targettest.Sample) string {
			return map[string]string{"1500-02-29T00:00:00": "Julian", "\x00a\x00": "U+0000"}[sample.Text]
		},
	}
	f.run(t)
	t.Run("compare under constraints", func(t *testing.T) { compareUnderConstraints(t, f.fresh(t)) })
	t.Run("compare beside a takeover", f.repairBesideATakeover)
	t.Run("compare spares children", func(t *testing.T) { repairSparesChildren(t, f.fresh(t)) })
	t.Run("compare follows an update", func(t *testing.T) { repairFollowsAnUpdate(t, f.fresh(t)) })
	t.Run("compare two spellings", func(t *testing.T) { compareTwoSpellings(t, f.fresh(t)) })
	t.Run("compare beside lanes", func(t *testing.T) { compareBesideWrites(t, f.fresh(t), require.Size(2000, 50_000), "Parallel~3") })
}
