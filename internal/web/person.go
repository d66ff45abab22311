package web

import (
	"context"
	"net/http"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/orchestrator"
)

type personKey struct{}

// personOf returns who made the request that ctx belongs to: the operator, or an admin with their
// current roles. On a public route it is nobody, whom no permit names.
func personOf(ctx context.Context) orchestrator.Person {
	person, _ := ctx.Value(personKey{}).(orchestrator.Person)
	return person
}

func withPerson(ctx context.Context, person orchestrator.Person) context.Context {
	return context.WithValue(ctx, personKey{}, person)
}

func (r request) person() orchestrator.Person { return personOf(r.Context()) }

func isOperator(person orchestrator.Person) bool { return person.ID == orchestrator.Operator().ID }

// boldName names a person within a sentence for the chat.
func boldName(person orchestrator.Person) notice.Notice {
	if isOperator(person) {
		return notice.Markdown("the **operator**")
	}
	return notice.New("**%s**", notice.Text(person.Name))
}

func asOperator(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(withPerson(r.Context(), orchestrator.Operator())))
	})
}
