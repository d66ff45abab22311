//go:build linux

package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/disclaw/disclaw/images/wire"
)

func TestAPodThatNobodyConnectsToGivesUp(t *testing.T) {
	usual := connectAddress.Name
	defer func() { connectAddress.Name = usual }()
	connectAddress.Name = t.TempDir() + "/socket"
	_, err := awaitConnector(time.Millisecond)
	assert.ErrorContains(t, err, "DisClaw did not connect within 1ms")
}

func TestAPodRefusesALaunchWithoutLocks(t *testing.T) {
	assert.Equal(t, wire.NoLock, new(pod).lock(nil).Refusal)
}
