#!/bin/sh
# Fetches the jars of the test broker with Maven, into the folder that
# REDOLOAD_KAFKA_LIBS names or else into the user's cache folder.
set -eu

pom=$(cd "$(dirname "$0")" && pwd)/pom.xml
case $(uname) in
Darwin) cache=$HOME/Library/Caches ;;
*) cache=${XDG_CACHE_HOME:-$HOME/.cache} ;;
esac
libs=${REDOLOAD_KAFKA_LIBS:-$cache/redoload/kafka}

# The copy of the POM is written last. It says that the jars are whole, and which they are.
if cmp -s "$pom" "$libs/installed.xml"; then
	exit 0
fi
if ! command -v mvn >/dev/null; then
	echo "$0: mvn is not on the PATH: install Maven and a JDK of version 17 or later" >&2
	exit 1
fi

mkdir -p "$libs"
work=$(mktemp -d "$libs/partial.XXXXXX")
work=$(cd "$work" && pwd)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM

cp "$pom" "$work/pom.xml"
mvn --batch-mode --quiet --file "$work/pom.xml" \
	org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies -DoutputDirectory="$work/kafka-jars"

rm -rf "$libs/installed.xml" "$libs/kafka-jars"
mv "$work/kafka-jars" "$libs/kafka-jars"
mv "$work/pom.xml" "$libs/installed.xml"
echo "Kafka's jars are in $libs"
