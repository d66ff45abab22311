package web

import "sync"

// keyLocks makes a repeated request wait for the first with its key. It keeps only the keys that are held.
type keyLocks struct{ held sync.Map }

func (l *keyLocks) lock(key string) (unlock func()) {
	released := make(chan struct{})
	for {
		other, isHeld := l.held.LoadOrStore(key, released)
		if !isHeld {
			return func() {
				l.held.Delete(key)
				close(released)
			}
		}
		<-other.(chan struct{})
	}
}
