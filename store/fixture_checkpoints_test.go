package store

import "testing"

func fillCheckpoints(*testing.T, *Store, Agent) {}
