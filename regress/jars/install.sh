#!/bin/sh
# Fetches the jars of each POM in this folder with Maven, into the folder that
# REDOLOAD_JARS names or else into the user's cache folder.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
case $(uname) in
Darwin) cache=$HOME/Library/Caches ;;
*) cache=${XDG_CACHE_HOME:-$HOME/.cache} ;;
esac
root=${REDOLOAD_JARS:-$cache/redoload/jars}
mkdir -p "$root"
root=$(cd "$root" && pwd)

for pom in "$here"/*.xml; do
	name=$(basename "$pom" .xml)
	# The copy of the POM is written last. It says that the jars are whole, and which they are.
	if cmp -s "$pom" "$root/$name/pom.xml.done"; then
		continue
	fi
	if ! command -v mvn >/dev/null; then
		echo "$0: mvn is not on the PATH: install Maven and a JDK of version 17 or later" >&2
		exit 1
	fi
	rm -rf "${root:?}/$name"
	mkdir "$root/$name"
	cp "$pom" "$root/$name/pom.xml"
	mvn --batch-mode --quiet --file "$root/$name/pom.xml" \
		org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies -DoutputDirectory="$root/$name"
	mv "$root/$name/pom.xml" "$root/$name/pom.xml.done"
	echo "The $name jars are in $root/$name"
done
