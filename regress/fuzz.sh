#!/usr/bin/env bash
# Runs each fuzz target for a time, and prints a line for each.
#
#   regress/fuzz.sh [PATTERN]    only the targets whose "FOLDER NAME" matches this regular expression
#   FUZZ_TIME=5m                 how long each one runs
#   FUZZ_JOBS=1                  how many run at once, each on one core
#
# An input that fails is left in the package's testdata/fuzz, where "go test" runs it from then on.
set -euo pipefail
cd "$(dirname "$0")/.."

targets=$(grep -rEo --include='*_test.go' '^func Fuzz\w+' . | sed -E 's,^\./,,; s,/[^/]*:func , ,' | sort | grep -E -- "${1:-.}") || {
	echo "no fuzz target matches ${1:-.}" >&2
	exit 2
}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
corpus=$(go env GOCACHE)/fuzz/$(go list -m)
export work corpus FUZZ_TIME=${FUZZ_TIME:-5m}

# "go test -fuzz" would compile SQLite and every driver again, with counters that slow each execution. Only our code needs them.
for dir in $(cut -d' ' -f1 <<<"$targets" | uniq); do
	go test -c -vet=off -gcflags=./{grammar,loader,targets}/...=-d=libfuzzer -o "$work/${dir//\//_}" "./$dir"
done

search() {
	local program=$work/${1//\//_} result=ok executions
	local log=$program.$2.log
	(cd "$1" && "$program" -test.run '^$' -test.fuzz "^$2\$" -test.fuzztime "$FUZZ_TIME" -test.fuzzminimizetime 20x \
		-test.parallel 1 -test.fuzzcachedir "$corpus/$1") >"$log" 2>&1 </dev/null || result=FAILED
	# Go can report the end of its own time as a failure. A true one saves its input.
	if [[ $result == FAILED ]] && grep -qx ' *context deadline exceeded' "$log" && ! grep -q 'Failing input' "$log"; then
		result=ok
	fi
	executions=$(sed -nE 's/.*execs: ([0-9]+).*/\1/p' "$log" | tail -1)
	# The time can run out among the seeds, and a build without counters searches blindly.
	if [[ $result == ok ]] && { [[ -z $executions ]] || ! grep -q 'new interesting' "$log"; }; then
		result='NO SEARCH'
	fi
	printf '%-34s %-18s %10d executions  %s\n' "$1" "$2" "${executions:-0}" "$result"
	[[ $result == ok ]] || {
		grep -v '^fuzz: elapsed' "$log" | head -40 >&2
		return 1
	}
}
export -f search
xargs -L 1 -P "${FUZZ_JOBS:-1}" bash -c 'search "$@"' search <<<"$targets" || exit 1
