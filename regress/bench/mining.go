package main

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	goora "github.com/sijms/go-ora/v2"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
)

// fetchVariable makes this program the yardstick of --logminer. That needs a process of its own, to have its own CPU time.
const fetchVariable = "REDOLOAD_BENCH_FETCH"

// logMiner measures the way from the Oracle stand-in, which runs in this process, to a JSON file.
func (b bench) logMiner(ctx context.Context, out io.Writer) (err error) {
	work := model.Benchmark(1, b.rows/10)
	workload, err := model.New(work)
	if err != nil {
		return err
	}
	server, err := oraclerig.Start(oraclerig.Options{})
	if err != nil {
		return err
	}
	defer server.Close()
	dir, err := os.MkdirTemp(b.parent, "redoload-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	table, start := workload.Tables[0], server.SCN()
	server.Create(table)
	events := slices.Collect(workload.Events())
	server.Play(events...)
	server.Switch(1)
	control := filepath.Join(dir, "load.ini")
	lines := append(server.ControlLines(), fmt.Sprint("Start~scn~", start), "Table~"+table.FullName(), "output~file~synch~"+outputName, "")
	if err := os.WriteFile(control, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		return err
	}

	var wall, cpu [3][]time.Duration
	for range b.runs {
		for i, run := range []func() (time.Duration, time.Duration, error){
			func() (time.Duration, time.Duration, error) { return b.mineToFile(ctx, control, workload) },
			func() (time.Duration, time.Duration, error) { return fetchAlone(ctx, server, table, work.Rows, "100") },
			// The loader's buffers space its collections out. This gives the driver about as much room.
			func() (time.Duration, time.Duration, error) { return fetchAlone(ctx, server, table, work.Rows, "600") },
		} {
			elapsed, used, err := run()
			if err != nil {
				return err
			}
			wall[i], cpu[i] = append(wall[i], elapsed), append(cpu[i], used)
		}
	}
	fmt.Fprintln(out, "client\tchanges\tchanges/s\tredoload, of that\tits CPU, a change")
	for i, name := range []string{"redoload", "go-ora alone", "go-ora alone, GOGC=600"} {
		fmt.Fprintf(out, "%s\t%d\t%.0f\t%.0f%%\t%.1f µs\n", name, work.Rows, float64(work.Rows)/median(wall[i]).Seconds(),
			100*median(wall[i]).Seconds()/median(wall[0]).Seconds(), 1e6*median(cpu[i]).Seconds()/float64(work.Rows))
	}
	return nil
}

func (b bench) mineToFile(ctx context.Context, control string, workload *model.Workload) (elapsed, cpu time.Duration, err error) {
	dir := filepath.Dir(control)
	if _, _, err := afresh(ctx, dir); err != nil {
		return 0, 0, err
	}
	if _, elapsed, cpu, err = timeClient(exec.CommandContext(ctx, b.binary, "run", "--quiet", control)); err != nil {
		return 0, 0, err
	}
	file, err := os.Open(filepath.Join(dir, outputName))
	if err != nil {
		return 0, 0, err
	}
	defer file.Close()
	return elapsed, cpu, expect.MinedLines(file, workload.Changes())
}

// fetchAlone has go-ora fetch the columns that the loader has asked for, of the same rows.
func fetchAlone(ctx context.Context, server *oraclerig.Server, table *model.Table, rows int, gogc string) (elapsed, cpu time.Duration, err error) {
	var query string
	for _, statement := range server.Statements() {
		if columns, _, found := strings.Cut(statement, " FROM v$logmnr_contents"); found {
			query = fmt.Sprintf("%s FROM v$logmnr_contents WHERE operation_code IN (5, 6, 7, 36) OR data_obj# = %d", columns, table.Object)
		}
	}
	self, err := os.Executable()
	if err != nil {
		return 0, 0, err
	}
	cmd := exec.CommandContext(ctx, self, query)
	cmd.Env = append(os.Environ(), "GOGC="+gogc, fmt.Sprintf("%s=oracle://%s:%s@%s/%s?PREFETCH_ROWS=2000",
		fetchVariable, server.User(), server.Password(), server.Address(), server.Service()))
	output, elapsed, cpu, err := timeClient(cmd)
	if err == nil && output != strconv.Itoa(rows) {
		err = fmt.Errorf("go-ora alone fetched %s changes of %d", output, rows)
	}
	return elapsed, cpu, err
}

func timeClient(cmd *exec.Cmd) (output string, elapsed, cpu time.Duration, err error) {
	began := time.Now()
	text, err := cmd.CombinedOutput()
	if err != nil {
		return "", 0, 0, fmt.Errorf("%s: %w\n%s", cmd.Path, err, text)
	}
	return string(text), time.Since(began), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), nil
}

// fetch mines the first archived log, drops the rows, and prints how many of them were changes.
func fetch(ctx context.Context, url, query string) error {
	opened, err := goora.NewConnector(url).Connect(ctx)
	if err != nil {
		return err
	}
	defer opened.Close()
	conn, log, changes := opened.(*goora.Connection), "", 0
	if err := eachRow(ctx, conn, "SELECT name FROM v$archived_log", "NAME", func(name driver.Value) { log = fmt.Sprint(name) }); err != nil {
		return err
	}
	for _, statement := range []string{
		"ALTER SESSION SET NLS_DATE_FORMAT = 'SYYYY-MM-DD HH24:MI:SS'",
		"BEGIN sys.dbms_logmnr.add_logfile(logfilename => '" + log + "', options => 1); END;",
		"BEGIN sys.dbms_logmnr.start_logmnr(options => 2128); END;", // the loader's options
	} {
		if _, err := conn.ExecContext(ctx, statement, nil); err != nil {
			return err
		}
	}
	err = eachRow(ctx, conn, query, "OPERATION_CODE", func(code driver.Value) {
		if code == "1" || code == "2" || code == "3" {
			changes++
		}
	})
	fmt.Print(changes)
	return err
}

// eachRow fetches whole rows, and shows one column of each.
func eachRow(ctx context.Context, conn *goora.Connection, query, column string, see func(driver.Value)) error {
	rows, err := conn.QueryContext(ctx, query, nil)
	if err != nil {
		return err
	}
	defer rows.Close()
	row, at := make([]driver.Value, len(rows.Columns())), slices.Index(rows.Columns(), column)
	if at < 0 {
		return fmt.Errorf("the result has no column %s", column)
	}
	for err = rows.Next(row); err == nil; err = rows.Next(row) {
		see(row[at])
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
