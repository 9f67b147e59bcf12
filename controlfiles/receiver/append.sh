#!/bin/sh
# An example of a program for the API target: it appends each checkpoint to the file $1.
set -eu

# Lines wait here. If the input ends before their checkpoint line, they will come again.
pending=$1.pending
trap 'rm -f "$pending"' EXIT
: >"$pending"

while IFS= read -r line; do
	case $line in
	"checkpoint "*)
		cat "$pending" >>"$1"
		sync "$1"
		: >"$pending"
		echo "ok ${line#checkpoint }"
		;;
	*) printf '%s\n' "$line" >>"$pending" ;;
	esac
done
