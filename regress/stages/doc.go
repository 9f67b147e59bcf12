// Package stages tests loaders that are joined by queues, each a process of its own.
package stages
