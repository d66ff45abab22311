package store

import "testing"

func fillDelegation(*testing.T, *Store, Agent) {}
