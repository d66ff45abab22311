package orchestrator

import "slices"

// Everyone, in a list of Access, stands for any person.
const Everyone = "everyone"

// ErrNoAccess is returned to a person who may not use DisClaw.
const ErrNoAccess = Problem("You do not have access to this bot. Ask its operator to add you under `access` in disclaw.yaml.")

const errAdminsOnly = Problem("Only DisClaw's admins can do that. Ask one of them, or ask to be added under `access.admins` in disclaw.yaml.")

// A Person is whoever asks for something. The adapter that met them vouches for these facts.
type Person struct {
	ID    string
	Name  string
	Roles []string
	// Owner is set for the owners of the server and of the application.
	Owner bool
}

// Access lists the ids of the users and roles that are served.
// While Admins is empty, the owners are the admins.
type Access struct {
	Admins  []string
	Members []string
}

func (a Access) isAdmin(p Person) bool {
	if len(a.Admins) == 0 {
		return p.Owner
	}
	return p.isIn(a.Admins)
}

func (a Access) isMember(p Person) bool { return a.isAdmin(p) || p.isIn(a.Members) }

func (a Access) requireAdmin(p Person) error {
	switch {
	case a.isAdmin(p):
		return nil
	case a.isMember(p):
		return errAdminsOnly
	default:
		return ErrNoAccess
	}
}

func (p Person) isIn(list []string) bool {
	return slices.ContainsFunc(list, func(id string) bool {
		return id == Everyone || id == p.ID || slices.Contains(p.Roles, id)
	})
}

// CheckMember returns ErrNoAccess unless the person may use DisClaw.
func (o *Orchestrator) CheckMember(p Person) error {
	if !o.opts.Access.isMember(p) {
		return ErrNoAccess
	}
	return nil
}
