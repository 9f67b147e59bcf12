package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os"
	"path/filepath"
	"time"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

// withResults is the message that model.BenchmarkMaps give.
func withResults(c model.Change) expect.Message {
	m := expect.Of(c)
	for _, image := range []expect.Image{m.Before, m.After} {
		if image != nil {
			price, _ := new(big.Rat).SetString(fmt.Sprint(image["PRICE_4"]))
			image["LABEL"] = fmt.Sprint(image["NAME_2"], " ", image["CITY_9"])
			image["GROSS"] = json.Number(expect.Text(model.KindNumber, price.Mul(price, big.NewRat(119, 100)).FloatString(2)))
		}
	}
	return m
}

// maps measures the mixed workload with and without model.BenchmarkMaps.
func (b bench) maps(ctx context.Context, out io.Writer) (err error) {
	rows := b.rows
	dir, workload, load, err := b.generate(model.Benchmark(1, rows))
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err != nil {
		return err
	}
	mapped := filepath.Join(dir, "mapped.ini")
	if err := os.WriteFile(mapped, []byte(redolog.ControlFile(workload, redolog.Benchmark())+"LoaderName~load\n"+model.BenchmarkMaps), 0o600); err != nil {
		return err
	}
	var times [2][]time.Duration
	var sizes [2]int64
	for round := range b.runs + 1 {
		for i, file := range []string{load.ControlFile, mapped} {
			elapsed, _, err := afresh(ctx, dir, []string{b.binary, "run", "--quiet", file})
			if err == nil && round == 0 {
				sizes[i], err = check(dir, workload, []func(model.Change) expect.Message{expect.Of, withResults}[i])
			} else if err == nil {
				times[i], err = append(times[i], elapsed), checkSize(dir, sizes[i])
			}
			if err != nil {
				return err
			}
		}
	}
	plain, shaped := median(times[0]).Seconds(), median(times[1]).Seconds()
	fmt.Fprintln(out, "mixed\tJSON\tchanges/s\tcost")
	fmt.Fprintf(out, "as it is\t%d B\t%.0f\n", sizes[0]/int64(rows), float64(rows)/plain)
	fmt.Fprintf(out, "a filter, two results\t%d B\t%.0f\t%.0f%%\n", sizes[1]/int64(rows), float64(rows)/shaped, 100*(1-plain/shaped))
	return nil
}
