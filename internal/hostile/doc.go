// Package hostile has only tests. They give every watched kind the worst values that its schema admits, and take
// the objects through the clients' decoder, the watcher, the log and the four cores, beside gangs that must not notice.
package hostile
