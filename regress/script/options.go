package script

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redoload/redoload/regress/redolog"
)

func (r *runner) set(option, value string) error {
	var err error
	switch option {
	case "logging":
		var level int
		level, err = choose(value, "all", "key", "minimal", "none", "in_memory")
		r.options.Logging = redolog.Logging(level)
	case "container":
		err = readNumber(&r.options.Container, value)
	case "time":
		r.clock.Time, _, err = parseTime(value)
	case "scn":
		var scn uint64
		if err = readNumber(&scn, value); err == nil && scn == 0 {
			err = errors.New("an SCN is above 0")
		}
		if r.clock.SCN = scn - 1; r.writer == nil {
			r.options.FirstSCN = scn
		}
	default:
		err = r.setForNewLog(option, value)
	}
	if err != nil {
		return fmt.Errorf("set %s: %w", option, err)
	}
	return nil
}

// setForNewLog sets an option that a writer takes only at its start.
func (r *runner) setForNewLog(option, value string) error {
	if err := r.closeWriter(); err != nil {
		return err
	}
	if err := setOption(&r.options, option, value); err != nil {
		return err
	}
	for _, s := range r.sessions {
		if s.Active() {
			return errors.New("a transaction is still open")
		}
	}
	return nil
}

func setOption(o *redolog.Options, option, value string) (err error) {
	switch option {
	case "version":
		o.Version, err = redolog.ParseVersion(value)
	case "byte_order":
		var order int
		order, err = choose(value, "little", "big")
		o.BigEndian = order == 1
	case "lobs":
		var storage int
		storage, err = choose(value, "in_row", "out_of_row", "nologging", "compressed")
		o.LOBs = redolog.LOBStorage(storage)
	case "block_size":
		err = readNumber(&o.BlockSize, value)
	case "timezone":
		o.Zone, err = time.LoadLocation(value)
	case "dbid":
		err = readNumber(&o.DBID, value)
	case "name":
		o.Name = strings.ToUpper(value)
	case "user":
		o.User = strings.ToUpper(value)
	case "thread":
		err = readNumber(&o.Thread, value)
	case "sequence":
		err = readNumber(&o.Sequence, value)
	case "resetlogs_id":
		err = readNumber(&o.ResetlogsID, value)
	case "resetlogs_scn":
		err = readNumber(&o.ResetlogsSCN, value)
	case "previous_resetlogs_id":
		err = readNumber(&o.PreviousResetlogsID, value)
	case "previous_resetlogs_scn":
		err = readNumber(&o.PreviousResetlogsSCN, value)
	case "log_size":
		err = readNumber(&o.LogSize, value)
	case "group_size":
		err = readNumber(&o.GroupSize, value)
	case "strands":
		err = readNumber(&o.Strands, value)
	case "extras":
		o.Extras, err = strconv.ParseFloat(value, 64)
	case "variants":
		o.Variants, err = strconv.ParseBool(strings.ToLower(value))
	case "narrow_clobs":
		o.NarrowCLOBs, err = strconv.ParseBool(strings.ToLower(value))
	case "client_id":
		o.ClientID = value
	case "dictionary":
		o.Dictionary, err = strconv.ParseBool(strings.ToLower(value))
	case "seed":
		err = readNumber(&o.Seed, value)
	default:
		err = errors.New("there is no such option")
	}
	return err
}

func choose(value string, words ...string) (int, error) {
	if i := slices.Index(words, strings.ToLower(value)); i >= 0 {
		return i, nil
	}
	return 0, fmt.Errorf("%q is not one of %s", value, strings.Join(words, ", "))
}

func readNumber[N int | int64 | uint16 | uint32 | uint64](into *N, value string) error {
	n, err := strconv.ParseUint(value, 10, 63)
	if *into = N(n); err != nil || uint64(*into) != n {
		return fmt.Errorf("%q is not a whole number in the option's range", value)
	}
	return nil
}
