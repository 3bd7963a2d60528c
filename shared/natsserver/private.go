package natsserver

import "crypto/rand"

// StartPrivate serves the log to whoever can read the data directory, and to nobody else.
func StartPrivate(dir string) (*Server, error) {
	return Start(Options{DataDir: dir, Listen: "127.0.0.1:0", Token: rand.Text()})
}
