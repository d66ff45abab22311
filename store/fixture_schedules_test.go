package store

import "testing"

func fillSchedules(*testing.T, *Store, Agent) {}
