package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// RolesTTL is how long what the chat said of a person serves a browser, which makes hundreds of requests.
const RolesTTL = 15 * time.Second

const maxKnownRoles = 1000

// A lookup is what the chat said of a person.
type lookup struct {
	person Person
	err    error
}

func (o *Orchestrator) lookUp(ctx context.Context, p Person) lookup {
	if p.ID == operatorID {
		return lookup{person: p}
	}
	ctx, cancel := context.WithTimeout(ctx, refreshLimit)
	defer cancel()
	now, err := o.opts.Chat.Refresh(ctx, p)
	return lookup{now, err}
}

// judge counts, while the chat is unreachable, only access that depends on none of the person's roles.
func (l lookup) judge(check func(Person) error) error {
	if errors.Is(l.err, ErrNoAccess) {
		return l.err
	}
	if refusal := check(l.person); l.err == nil || refusal == nil {
		return refusal
	}
	return fmt.Errorf("look up a person's roles: %w", l.err)
}

// A RoleCache checks people's access again and again, and seldom asks the chat. Permits count at once.
type RoleCache struct {
	core   *Orchestrator
	people *lru.Cache[string, *knownRoles]
}

type knownRoles struct {
	mu sync.Mutex
	lookup
	at time.Time
}

// NewRoleCache returns an empty RoleCache.
func (o *Orchestrator) NewRoleCache() *RoleCache {
	people, _ := lru.New[string, *knownRoles](maxKnownRoles) // only a size below one fails
	return &RoleCache{o, people}
}

// Check puts a person to check with roles that are younger than maxAge, and returns them with those roles.
// An error that is no Problem means that their access is not known.
func (c *RoleCache) Check(ctx context.Context, p Person, maxAge time.Duration, check func(Person) error) (Person, error) {
	known, found := c.people.Get(p.ID)
	if !found {
		known = &knownRoles{}
		c.people.Add(p.ID, known)
	}
	known.mu.Lock()
	if time.Since(known.at) >= maxAge {
		known.lookup = c.core.lookUp(context.WithoutCancel(ctx), p) // other requests share the result
		known.at = time.Now()
		if known.err != nil && !errors.Is(known.err, ErrNoAccess) {
			c.core.log.Warn("cannot look up a person's roles", "person", p.ID, "error", known.err)
		}
	}
	latest := known.lookup
	known.mu.Unlock()
	p.Roles, p.Owner = latest.person.Roles, latest.person.Owner
	return p, latest.judge(check)
}
