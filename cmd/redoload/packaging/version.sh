#!/bin/sh
# Prints the checkout's version in a form that dpkg sorts: 1.2.0 at the tag v1.2.0,
# and after it 1.2.0+git20260307.014440.c882bea, by the commit's time.
set -eu

if ! commit=$(TZ=UTC git log -1 --date=format-local:%Y%m%d.%H%M%S --format=%cd.%h 2>/dev/null); then
	echo 0.0.0+unknown
	exit
fi
tag=$(git describe --tags --abbrev=0 --match 'v[0-9]*' 2>/dev/null) || tag=v0.0.0
version=$(echo "${tag#v}" | tr - '~') # so that 1.2.0-rc1 sorts before 1.2.0
git describe --tags --exact-match --match "$tag" >/dev/null 2>&1 || version=$version+git$commit
git diff --quiet HEAD || version=$version+dirty
echo "$version"
