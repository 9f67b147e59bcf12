// Package secrets tests, with the built program, what it must keep to itself: that no password shows anywhere, that
// its own files are private and stay in their folders, and that it talks only to a server whose certificate holds.
package secrets
