package regress

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/recorded"
	"github.com/redoload/redoload/regress/require"
)

// clone commits the working tree to a repository of its own, and returns a clone of that by its URL.
// So the clone has what is not committed yet, and lacks what git ignores.
func (r *reader) clone() string {
	require.Program(r.t, "git", "install the git package")
	for name, value := range map[string]string{"GIT_CONFIG_GLOBAL": os.DevNull, "PROJECT": recorded.Root()} {
		r.t.Setenv(name, value)
	}
	dir := r.t.TempDir()
	r.shell(dir, `git init -q --bare origin.git
		stage() { git --git-dir=origin.git --work-tree="$PROJECT" -c core.compression=0 -c user.name=test -c user.email=test@localhost "$@"; }
		stage add -A; stage commit -qm all; stage tag v1.2.3
		git clone -q "file://$PWD/origin.git" redoload`)
	return filepath.Join(dir, "redoload")
}

// loadsTheDemo follows the README's commands in a folder that has nothing of the project.
func (r *reader) loadsTheDemo(demo string) {
	r.t.Helper()
	r.follow(demo)
	if got := tables(r.t, r.Path("d/copy.db")); got != demoCustomers+demoOrders {
		r.t.Fatal(got)
	}
}

// Go compiles the project anew for each path, which takes half a minute. So only the full size builds in
// the clone. The small one shows that the clone has every file of the build, and packs the tests' own program.
func TestInstalledFromACloneAndItsPackages(t *testing.T) {
	require.Program(t, "make", "install the make package")
	require.Program(t, "dpkg-shlibdeps", "install the dpkg-dev package")
	readme, r := blocks(page(t, "README.md")), newReader(t)
	install, demo, clone := readme[0], readme[1], r.clone()
	makeDist := "make dist COMPRESSION=1"
	if require.Size(0, 1) == 1 {
		r.bin = t.TempDir()
		r.shell(clone, `export GOFLAGS="$GOFLAGS -buildvcs=true"; `+install) // Go's default, which a machine may have turned off
		if version := r.shell(r.Dir, "redoload --version"); version != "redoload version 1.2.3\n" {
			t.Error(version)
		}
	} else {
		target, ok := strings.CutPrefix(strings.TrimSpace(install), "go install ")
		list := `go list -deps -f '{{if and .Module .Module.Main}}{{.GoFiles}} {{.CgoFiles}} {{.CFiles}} {{.HFiles}} {{.EmbedFiles}}{{end}}' ` + target
		if got, want := r.shell(clone, list), r.shell(recorded.Root(), list); !ok || got != want || !strings.Contains(got, "main.go") {
			t.Fatalf("%s builds in the clone from\n%s\nand here from\n%s", install, got, want)
		}
		makeDist += " PROGRAM='" + r.Command().Path + "'"
	}
	r.loadsTheDemo(demo)

	r.shell(clone, "touch controlfiles/demo.db; "+makeDist)
	t.Setenv("DIST", filepath.Join(clone, "dist"))
	for _, c := range []struct{ name, unpack, zsh string }{
		{"deb", `dpkg-deb -x "$DIST"/redoload_1.2.3_*.deb .`, "vendor-completions"},
		{"tarball", `mkdir usr; tar -C usr --strip-components=1 -xf "$DIST"/redoload-1.2.3-*.tar.gz`, "site-functions"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newReader(t)
			r.shell(r.Dir, c.unpack+"; gunzip usr/share/man/man1/redoload.1.gz")
			r.bin = r.Path("usr/bin")
			if found := r.shell(r.Dir, "command -v redoload"); found != r.bin+"/redoload\n" {
				t.Fatal(found)
			}
			r.loadsTheDemo(demo)
			r.hasPackagedFiles(c.zsh)
		})
	}
}

func (r *reader) hasPackagedFiles(zsh string) {
	const doc = "share/doc/redoload/"
	for name, fact := range map[string]string{
		"share/man/man1/redoload.1":                     ".SS run FILE",
		"share/bash-completion/completions/redoload":    "__start_redoload",
		"share/zsh/" + zsh + "/_redoload":               "#compdef redoload",
		"share/fish/vendor_completions.d/redoload.fish": "complete -c redoload",
		"lib/systemd/system/redoload@.service":          "Type=notify",
		doc + "examples/cron":                           "redoload run --quiet",
		doc + "examples/logrotate":                      "/var/log/redoload",
		doc + "README.md":                               "# redoload",
		doc + "docs/walkthrough.md":                     "redoload init",
	} {
		if !strings.Contains(r.Read("usr/"+name), fact) {
			r.t.Errorf("%s lacks %q", name, fact)
		}
	}
	if _, err := os.Stat(r.Path("usr/" + doc + "controlfiles/demo.db")); err == nil {
		r.t.Error("the package has what running an example left behind")
	}
	r.shell(r.Dir, "cp -R usr/"+doc+"controlfiles mine; redoload run mine/demo.ini")
}
