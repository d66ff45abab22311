package web

import (
	"net/http"

	"github.com/disclaw/disclaw/internal/web/api"
)

// A route needs the token unless it is public.
type route struct {
	pattern string
	handler http.Handler
	public  bool
	// whileStopped marks those that a command can call in its own process.
	whileStopped bool
}

// routes lists all that is served. docs/api.md describes each.
func (s *Server) routes() []route {
	return []route{
		{pattern: "GET /healthz", handler: http.HandlerFunc(s.health), public: true},
		{pattern: "GET /metrics", handler: s.opts.Metrics},
		{pattern: "POST /api/v1/logins", handler: jsonHandler(s, s.newLogin)},
		{pattern: "POST /api/v1/sessions", handler: jsonHandler(s, with(readJSON[api.SessionRequest], s.newSession)), public: true},
		{pattern: "GET /api/v1/sessions/current", handler: jsonHandler(s, s.showSession)},
		{pattern: "DELETE /api/v1/sessions/current", handler: jsonHandler(s, s.endSession)},

		{pattern: "GET /api/v1/agents", handler: jsonHandler(s, s.listAgents), whileStopped: true},
		{pattern: "POST /api/v1/agents", handler: jsonHandler(s, s.newAgent), whileStopped: true},
		{pattern: "POST /api/v1/agents/{name}/repositories", handler: jsonHandler(s, with(s.agentInPath, s.changeRepositories))},
		{pattern: "GET /api/v1/agents/{name}/local-work", handler: jsonHandler(s, with(s.agentInPath, s.showLocalWork)), whileStopped: true},
		{pattern: "DELETE /api/v1/agents/{name}", handler: jsonHandler(s, with(s.agentInPath, s.deleteAgent)), whileStopped: true},
		{pattern: "POST /api/v1/agents/{name}/messages", handler: jsonHandler(s, with(readNewMessage, s.newMessage))},
		{pattern: "GET /api/v1/messages/{id}", handler: jsonHandler(s, s.showMessage)},
		{pattern: "POST /api/v1/messages/{id}/cancel", handler: jsonHandler(s, with(s.messageInPath, s.cancelMessage)), whileStopped: true},

		{pattern: "POST /api/v1/agents/{name}/send", handler: jsonHandler(s, with(readOutgoing, s.send))},
		{pattern: "GET /api/v1/posts", handler: jsonHandler(s, s.listPosts)},
		{pattern: "POST /api/v1/messages/{id}/press", handler: jsonHandler(s, with(readJSON[api.Press], s.pressButton))},

		{pattern: "GET /api/v1/events", handler: http.HandlerFunc(s.streamEvents)},
		{pattern: "GET /api/v1/queue", handler: jsonHandler(s, s.showQueue)},
		{pattern: "GET /api/v1/stuck", handler: jsonHandler(s, s.listStuck)},
		{pattern: "POST /api/v1/messages/{id}/stop", handler: jsonHandler(s, with(idInPath, s.stopRun))},
		{pattern: "GET /api/v1/questions", handler: jsonHandler(s, s.listQuestions)},
		{pattern: "GET /api/v1/questions/{id}/text", handler: jsonHandler(s, with(s.questionInPath, s.showFullText))},
		{pattern: "POST /api/v1/questions/{id}/answer", handler: jsonHandler(s, with(readJSON[api.Reply], s.replyToQuestion))},
		{pattern: "GET /api/v1/messages", handler: jsonHandler(s, s.paged(s.listMessages))},
		{pattern: "GET /api/v1/finished", handler: jsonHandler(s, s.paged(s.listFinished))},
		{pattern: "GET /api/v1/agents/{name}/conversations", handler: jsonHandler(s, s.paged(s.listConversations))},
		{pattern: "GET /api/v1/messages/{id}/record", handler: jsonHandler(s, with(s.messageInPath, s.showRecord))},
		{pattern: "GET /api/v1/messages/{id}/record/{step}", handler: jsonHandler(s, with(s.messageInPath, s.showCall))},
		{pattern: "GET /api/v1/messages/{id}/runs", handler: jsonHandler(s, with(s.messageInPath, s.listRuns))},
		{pattern: "GET /api/v1/messages/{id}/diff", handler: jsonHandler(s, with(s.messageInPath, s.showDiff))},
		{pattern: "GET /api/v1/runs/{id}/actions", handler: jsonHandler(s, with(idInPath, s.listActions))},
		{pattern: "GET /api/v1/usage", handler: jsonHandler(s, s.showUsage)},

		{pattern: "GET /api/v1/agents/{name}/files", handler: jsonHandler(s, with(s.agentInPath, s.listFolder))},
		{pattern: "GET /api/v1/agents/{name}/file", handler: jsonHandler(s, s.showFile)},
		{pattern: "GET /api/v1/agents/{name}/download", handler: s.downloadHandler(s.fileInQuery)},
		{pattern: "GET /api/v1/search", handler: jsonHandler(s, s.search)},

		{pattern: "GET /api/v1/messages/{id}/review", handler: jsonHandler(s, with(s.turnSource, s.showReview))},
		{pattern: "GET /api/v1/messages/{id}/review/lines", handler: jsonHandler(s, with(s.turnSource, s.listReviewLines))},
		{pattern: "POST /api/v1/messages/{id}/undo", handler: jsonHandler(s, with(s.turnInPath, s.undoTurn))},
		{pattern: "GET /api/v1/agents/{name}/tasks", handler: jsonHandler(s, with(s.agentInPath, s.listTasks))},
		{pattern: "GET /api/v1/agents/{name}/tasks/{task}", handler: jsonHandler(s, with(s.taskInPath, s.showTask))},
		{pattern: "GET /api/v1/agents/{name}/tasks/{task}/review", handler: jsonHandler(s, with(s.taskSource, s.showReview))},
		{pattern: "GET /api/v1/agents/{name}/tasks/{task}/review/lines", handler: jsonHandler(s, with(s.taskSource, s.listReviewLines))},
		{pattern: "POST /api/v1/agents/{name}/tasks/{task}/merge", handler: jsonHandler(s, with(readJSON[api.Merge], s.mergeTask))},
		{pattern: "POST /api/v1/agents/{name}/tasks/{task}/discard", handler: jsonHandler(s, s.discardTask)},

		{pattern: "GET /{$}", handler: http.HandlerFunc(serveDashboard), public: true},
		{pattern: "GET /dashboard/{file...}", handler: http.HandlerFunc(serveDashboard), public: true},
	}
}
