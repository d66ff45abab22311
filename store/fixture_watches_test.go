package store

import "testing"

func fillWatches(*testing.T, *Store, Agent) {}
