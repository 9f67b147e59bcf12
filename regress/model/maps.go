package model

// BenchmarkMaps are control-file lines for the Benchmark workload. Every row passes
// the filter, since one that drops rows would save more than it costs.
const BenchmarkMaps = `Filter~APP.T1~CODE_6 <> 'VOID' AND PRICE_4 < 10000000000
MapResult~T1~LABEL~NAME_2 || ' ' || CITY_9
MapResult~T1~GROSS~ROUND(PRICE_4 * 1.19, 2)
`
