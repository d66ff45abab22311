package web

import (
	"context"
	"maps"
	"net/http"
	"time"

	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/orchestrator"
)

// lookupPause keeps many admins' sessions from using up the chat's rate limit.
const lookupPause = 250 * time.Millisecond

var (
	errNoLongerAdmin = apiError(http.StatusUnauthorized, "You are no longer one of DisClaw's admins, so your session has ended.")
	errRolesUnknown  = apiError(http.StatusServiceUnavailable,
		"Your access depends on your roles, and Discord does not say what they are just now. You can go on once it answers.")
)

// admit returns a person with their current roles if they are still an admin. If they are not, their
// sessions and links end. If that is not known, those stay.
func (a *auth) admit(ctx context.Context, person orchestrator.Person, maxAge time.Duration) (orchestrator.Person, *api.Error) {
	if isOperator(person) {
		return person, nil
	}
	now, err := a.roles.Check(ctx, person, maxAge, a.core.CheckAdmin)
	switch {
	case err == nil:
		// In an outage they come with no roles, and are an admin without any.
		if err := a.sessions.update(now); err != nil {
			a.log.Warn("cannot store a person's roles", "error", err)
		}
		return now, nil
	case orchestrator.IsProblem(err):
		a.logOut(person)
		return now, errNoLongerAdmin
	default:
		return now, errRolesUnknown
	}
}

// logOut ends all of a person's sessions and unused links.
func (a *auth) logOut(person orchestrator.Person) {
	a.mu.Lock()
	defer a.mu.Unlock()
	maps.DeleteFunc(a.logins, func(_ string, l login) bool { return l.person.ID == person.ID })
	a.log.Info("no longer an admin, so logged out of the dashboard", "person", person.ID)
	if err := a.sessions.endAll(func(known session) bool { return known.Person.ID == person.ID }); err != nil {
		a.log.Error("cannot store the end of a session", "error", err)
	}
}

// people lists those who have a session or an unused link, with the roles that they were last seen to have.
func (a *auth) people() map[string]orchestrator.Person {
	a.mu.Lock()
	defer a.mu.Unlock()
	people := map[string]orchestrator.Person{}
	for _, l := range a.logins {
		if time.Now().Before(l.expires) {
			people[l.person.ID] = l.person
		}
	}
	maps.Copy(people, a.sessions.people())
	delete(people, orchestrator.Operator().ID)
	return people
}

// applyPermits logs out whom the permits no longer make an admin. It does not ask the chat, so it also
// works in an outage, and is done before the access can be given back.
func (a *auth) applyPermits() {
	for _, person := range a.people() {
		if orchestrator.IsProblem(a.core.CheckAdmin(person)) {
			a.logOut(person)
		}
	}
}

// watchAccess notices a lost role also while a browser is closed, since the chat reports none by itself.
func (a *auth) watchAccess(ctx context.Context) {
	a.applyPermits() // the settings may have changed while DisClaw was stopped
	for retry.Sleep(ctx, orchestrator.RolesTTL) {
		for _, person := range a.people() {
			_, _ = a.admit(ctx, person, 0) // which logs them out if need be
			if !retry.Sleep(ctx, lookupPause) {
				return
			}
		}
	}
}
