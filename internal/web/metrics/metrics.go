// Package metrics counts the orchestrator's work for Prometheus. docs/api.md lists the series.
package metrics

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

// Options are what the series are read from.
type Options struct {
	Store            *store.Store
	DiscordConnected func() bool
	Log              *slog.Logger
}

type metrics struct {
	opts Options
	core *orchestrator.Orchestrator

	runs, tokens, cost, actions *prometheus.CounterVec
	wait, duration              prometheus.Histogram
	// counted holds the names of the agents that have series.
	counted sync.Map
}

// Plug adds the feature to an orchestrator, and returns the handler of /metrics.
func Plug(core *orchestrator.Orchestrator, opts Options) http.Handler {
	registry := prometheus.NewRegistry()
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, buckets ...float64) prometheus.Histogram {
		return promauto.With(registry).NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets})
	}
	m := &metrics{
		opts: opts, core: core,
		runs:     counter("disclaw_runs_total", "Runs that have ended.", "agent", "outcome"),
		tokens:   counter("disclaw_tokens_total", "Tokens, as metered at the gateway.", "agent", "kind"),
		cost:     counter("disclaw_cost_usd_total", "US dollars at list prices, as metered at the gateway.", "agent"),
		actions:  counter("disclaw_actions_total", "Tool calls, hosts and pushes, as in the audit log.", "kind", "verdict"),
		wait:     histogram("disclaw_wait_seconds", "From a message's admission until its container has it.", .025, .1, .25, .5, 1, 5, 30, 120, 600, 3600),
		duration: histogram("disclaw_run_seconds", "From then until the outcome.", 1, 5, 15, 30, 60, 120, 300, 900, 1800),
	}
	registry.MustRegister(m, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	core.Plug(orchestrator.Plugin{Hooks: orchestrator.Hooks{AfterAction: m.countAction, AfterUsage: m.countUsage, AfterRun: m.countRun}})

	handler := promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.forgetDeletedAgents(r.Context())
		handler.ServeHTTP(w, r)
	})
}

func (m *metrics) countAction(_ context.Context, _ *orchestrator.Run, action orchestrator.Action, verdict orchestrator.Verdict) {
	label := "allowed"
	if verdict.Refused {
		label = "refused"
	}
	m.actions.WithLabelValues(string(action.Kind), label).Inc()
}

func (m *metrics) countUsage(_ context.Context, run *orchestrator.Run, usage store.Usage) {
	for kind, tokens := range map[string]int64{
		"input": usage.InputTokens, "output": usage.OutputTokens, "cache_read": usage.CacheReadTokens, "cache_write": usage.CacheWriteTokens,
	} {
		m.tokens.WithLabelValues(m.agentLabel(run), kind).Add(float64(max(0, tokens))) // a counter panics below zero
	}
	m.cost.WithLabelValues(m.agentLabel(run)).Add(max(0, usage.CostUSD))
}

// countRun reads the stored run, whose outcome also tells a stop from a limit.
func (m *metrics) countRun(ctx context.Context, run *orchestrator.Run, _ orchestrator.Outcome) {
	records, err := m.opts.Store.Runs(ctx, run.Message.ID)
	if err != nil || len(records) == 0 {
		m.opts.Log.Warn("cannot count a run", "agent", run.Agent.Name, "error", err)
		return
	}
	record := records[len(records)-1]
	m.runs.WithLabelValues(m.agentLabel(run), record.Outcome).Inc()
	m.wait.Observe(record.StartedAt.Sub(run.Message.AdmittedAt).Seconds())
	m.duration.Observe((time.Duration(record.DurationMS) * time.Millisecond).Seconds())
}

// agentLabel also notes the name, so that its series can go when the agent does.
func (m *metrics) agentLabel(run *orchestrator.Run) string {
	m.counted.Store(run.Agent.Name, true)
	return run.Agent.Name
}

func (m *metrics) forgetDeletedAgents(ctx context.Context) {
	m.counted.Range(func(key, _ any) bool {
		name := key.(string)
		if _, err := m.opts.Store.AgentNamed(ctx, name); errors.Is(err, store.ErrNotFound) {
			m.counted.Delete(name)
			for _, series := range []*prometheus.CounterVec{m.runs, m.tokens, m.cost} {
				series.DeletePartialMatch(prometheus.Labels{"agent": name})
			}
		}
		return true
	})
}

const scrapeTimeout = 5 * time.Second

// Describe names nothing, so the registry checks the names as it collects them.
func (*metrics) Describe(chan<- *prometheus.Desc) {}

// Collect reads the gauges at each scrape.
func (m *metrics) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	gauge := func(name, help string, value int) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, nil), prometheus.GaugeValue, float64(value))
	}
	stuck := m.core.AllStuck()
	needsPerson := len(slices.DeleteFunc(slices.Clone(stuck), func(s orchestrator.Stuck) bool { return s.EndsByItself }))
	gauge("disclaw_stuck", "Things that are stuck and need a person.", needsPerson)
	gauge("disclaw_stuck_waiting", "Things that are stuck and go on by themselves, as after a usage limit.", len(stuck)-needsPerson)
	agents, listErr := m.core.Agents(ctx)
	backlog, countErr := m.opts.Store.Backlog(ctx)
	if err := errors.Join(listErr, countErr); err != nil {
		out <- prometheus.NewInvalidMetric(prometheus.NewDesc("disclaw_agents", "Agents.", nil, nil), err)
		return
	}
	previews := 0
	for _, agent := range agents {
		previews += len(m.core.Servings(agent.ID))
	}
	gauge("disclaw_agents", "Agents.", len(agents))
	gauge("disclaw_previews_running", "Previews that have a container.", previews)
	gauge("disclaw_messages_queued", "Messages that wait.", backlog.Queued)
	gauge("disclaw_messages_running", "Messages at work.", backlog.Running)
	gauge("disclaw_questions_open", "Questions and approvals that wait for a person.", backlog.Questions)
	gauge("disclaw_posts_unsent", "Posts that Discord does not have yet.", backlog.UnsentPosts)
	gauge("disclaw_paused", "1 while a usage limit, a rejected credential or the runtime holds the queue.", oneIf(!m.core.Paused().IsEmpty()))
	gauge("disclaw_discord_connected", "1 while the bot hears Discord.", oneIf(m.opts.DiscordConnected()))
}

func oneIf(ok bool) int {
	if ok {
		return 1
	}
	return 0
}
