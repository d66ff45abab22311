// Package work lets a runtime end what it has begun, and wait for that.
package work

import (
	"context"
	"sync"
)

// A Group counts work like a sync.WaitGroup, but takes no more once it is closed.
type Group struct {
	errClosed error
	ctx       context.Context
	cancel    context.CancelFunc
	closing   sync.Mutex // orders cancel and Add
	running   sync.WaitGroup
}

// NewGroup makes a Group whose Add returns errClosed after Close.
func NewGroup(errClosed error) *Group {
	ctx, cancel := context.WithCancel(context.Background())
	return &Group{errClosed: errClosed, ctx: ctx, cancel: cancel}
}

// Context ends with Close.
func (g *Group) Context() context.Context { return g.ctx }

// Add makes Wait and Close wait for a call of Done, unless it fails.
func (g *Group) Add() error {
	g.closing.Lock()
	defer g.closing.Unlock()
	if g.ctx.Err() != nil {
		return g.errClosed
	}
	g.running.Add(1)
	return nil
}

func (g *Group) Done() { g.running.Done() }

// Wait returns once all work is done.
func (g *Group) Wait() { g.running.Wait() }

// Close ends the context, and returns once all work is done.
func (g *Group) Close() {
	g.closing.Lock()
	g.cancel()
	g.closing.Unlock()
	g.Wait()
}
