package trust

import "testing"

func TestHide(t *testing.T) {
	for _, c := range []struct{ secret, echo string }{
		{`a "b"/é<😀`, `a "b"/é<😀`},
		{`a "b"/é<😀`, `a+%22b%22%2F%C3%A9%3C%F0%9F%98%80`},
		{`a "b"/é<😀`, `a \"b\"\/\u00e9\u003c\ud83d\ude00`},
		{`a "b"/é<😀`, `a &#34;b&quot;/é&lt;😀`},
		{"пароль", `\u043f\u0430\u0440\u043e\u043b\u044c`},
	} {
		if got := Hide("a password is not b: "+c.echo+".", "", c.secret); got != "a password is not b: ***." {
			t.Errorf("%s gives %s", c.echo, got)
		}
	}
}
