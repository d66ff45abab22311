package discord

import "sync"

// lanes run jobs in order within a lane, and lanes side by side. An idle lane costs nothing.
type lanes struct {
	workers *sync.WaitGroup

	mu sync.Mutex
	// waiting has an entry, perhaps empty, for each lane that is at work.
	waiting map[string][]func()
}

func newLanes(workers *sync.WaitGroup) *lanes {
	return &lanes{workers: workers, waiting: map[string][]func(){}}
}

func (l *lanes) add(lane string, job func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	jobs, atWork := l.waiting[lane]
	l.waiting[lane] = append(jobs, job)
	if !atWork {
		l.workers.Go(func() {
			for job := l.next(lane); job != nil; job = l.next(lane) {
				job()
			}
		})
	}
}

func (l *lanes) next(lane string) func() {
	l.mu.Lock()
	defer l.mu.Unlock()
	jobs := l.waiting[lane]
	if len(jobs) == 0 {
		delete(l.waiting, lane)
		return nil
	}
	l.waiting[lane] = jobs[1:]
	return jobs[0]
}

func (l *lanes) atWork(lane string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, atWork := l.waiting[lane]
	return atWork
}
