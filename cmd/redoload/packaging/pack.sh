#!/usr/bin/env bash
# Usage: VERSION=V pack.sh PROGRAM OUT tarball|deb...
# Packs a built program with its manual. "make dist" calls it from the project's root.
set -euo pipefail
umask 022

here=$(dirname "$0") program=$1 out=$2
shift 2
suffix=${TAGS:+-${TAGS//[ ,]/-}}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root
usr=$root/usr
doc=$usr/share/doc/redoload

# put writes standard input to a file, and makes its folder.
put() { mkdir -p "$(dirname "$1")" && cat >"$1"; }

stage() {
	mkdir -p "$usr/bin" "$doc/controlfiles" "$doc/examples"
	install -m 755 "$program" "$usr/bin/redoload"
	local redoload=$usr/bin/redoload
	"$redoload" manpage | gzip -9n | put "$usr/share/man/man1/redoload.1.gz"
	"$redoload" completion bash | put "$usr/share/bash-completion/completions/redoload"
	"$redoload" completion zsh | put "$usr/share/zsh/site-functions/_redoload"
	"$redoload" completion fish | put "$usr/share/fish/vendor_completions.d/redoload.fish"
	put "$usr/lib/systemd/system/redoload@.service" <"$here/redoload@.service"
	put "$usr/lib/sysusers.d/redoload.conf" <"$here/sysusers.conf"
	cp "$here/cron" "$here/logrotate" "$doc/examples"
	cp -R README.md docs "$doc"
	# By name: what running the examples leaves beside them must stay out.
	cp -R controlfiles/*.ini controlfiles/demo controlfiles/receiver "$doc/controlfiles"
	chmod -R u=rwX,go=rX "$root"
}

tarball() {
	local name
	name=redoload$suffix-$VERSION-$(go env GOOS)-$(go env GOARCH)
	mv "$usr" "$work/$name"
	tar -C "$work" --owner=0 --group=0 --numeric-owner -cf - "$name" | gzip "-${COMPRESSION:-6}n" >"$out/$name.tar.gz"
	mv "$work/$name" "$usr"
	echo "$out/$name.tar.gz"
}

# deb moves files to where Debian wants them, so it comes last.
deb() {
	local arch depends file
	if ! command -v dpkg-shlibdeps >/dev/null; then
		echo 'A .deb needs the package dpkg-dev. "make tarball" does not.' >&2
		exit 1
	fi
	arch=$(dpkg --print-architecture)
	file=$out/redoload${suffix}_${VERSION}_$arch.deb
	mkdir "$root/DEBIAN"
	put "$work/debian/control" </dev/null # dpkg-shlibdeps wants one
	depends=$(cd "$work" && dpkg-shlibdeps -O root/usr/bin/redoload)
	mv "$usr/share/zsh/site-functions" "$usr/share/zsh/vendor-completions"
	install -m 755 "$here"/debian/{postinst,prerm,postrm} "$root/DEBIAN"
	(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum) >"$root/DEBIAN/md5sums"
	cat - "$here/debian/control" >"$root/DEBIAN/control" <<-END
		Package: redoload
		Version: $VERSION
		Architecture: $arch
		Maintainer: ${MAINTAINER:-Local build <root@localhost>}
		Installed-Size: $(du -sk "$usr" | cut -f1)
		Depends: ${depends#*=}, passwd
	END
	dpkg-deb --root-owner-group -Zgzip "-z${COMPRESSION:-6}" --build "$root" "$file" >/dev/null
	echo "$file"
}

mkdir -p "$out"
stage
[[ " $* " != *" tarball "* ]] || tarball
[[ " $* " != *" deb "* ]] || deb
