// Package testenv gives tests a world of their own: a home folder, and real
// servers on loopback. Nothing in it reads the developer's settings or reaches
// another machine, and everything is removed when the test ends.
package testenv

// T is the part of [testing.TB] that the helpers need. A script has one too.
type T interface {
	Helper()
	Cleanup(func())
	Fatalf(format string, args ...any)
}

func check(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}
