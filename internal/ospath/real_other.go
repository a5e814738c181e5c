//go:build !windows && !darwin

package ospath

func askSystem(string) (stored string, ok bool) { return "", false }
