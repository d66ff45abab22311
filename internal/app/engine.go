package app

import (
	"context"
	"errors"
	"time"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/internal/app/box"
	"github.com/disclaw/disclaw/internal/app/runtimes"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/retry"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/sandbox"
	"github.com/disclaw/disclaw/sandbox/gateway"
)

func (in *installation) buildEngine(install string) (engine *box.Engine, closeEngine func(), err error) {
	cfg := in.cfg
	egress, err := gateway.NewEgress(gateway.EgressOptions{Proxy: cfg.Proxy, PrivateHosts: cfg.PrivateHosts, PrivateRanges: cfg.Pod.ClusterRanges()})
	if err != nil {
		return nil, nil, err
	}
	if in.runtime == nil {
		if in.runtime, err = runtimes.Open(cfg, install, in.log); err != nil {
			return nil, nil, err
		}
	}
	engine, err = box.New(box.Options{
		Runtime: in.runtime, Images: in.runtime, Workspaces: in.workspaces, Command: cfg.ClaudeCommand, BaseURL: cfg.ModelURL, Credential: cfg.GatewayCredential,
		Proxy: cfg.Proxy, Egress: egress, Routes: cfg.Routes, Variables: cfg.Variables, Location: cfg.Location, Log: in.log,
	})
	if err != nil {
		return nil, nil, errors.Join(err, in.runtime.Close())
	}
	in.engine, in.egress = engine, egress
	return engine, func() { engine.Close(); egress.Close(); _ = in.runtime.Close() }, nil
}

const sweepEvery = 5 * time.Minute

// superviseRuntime proves at start-up that containers work, and then keeps sweeping.
func (in installation) superviseRuntime(ctx context.Context) error {
	if err := in.proveRuntime(ctx); ctx.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}
	in.log.Info("sandbox proved")
	for retry.Sleep(ctx, sweepEvery) {
		if err := in.runtime.Sweep(ctx); err != nil && ctx.Err() == nil {
			in.log.Warn("cannot sweep leftover containers", "error", err)
			in.core.CheckEngine(ctx)
		}
	}
	return nil
}

// proveRuntime waits out an outage or a failed build, but gives up on what only the operator can fix.
func (in installation) proveRuntime(ctx context.Context) error {
	var logged string
	logOnce := func(err error, _ time.Duration) {
		if err.Error() != logged {
			logged = err.Error()
			in.log.Error("agents cannot run yet; DisClaw keeps trying", "error", err)
		}
	}
	slowly := retry.Policy{First: time.Minute, Max: time.Minute, Notify: logOnce, Permanent: func(err error) bool {
		return runtimes.EndsStart(in.runtime, err)
	}}
	whileDown := retry.Policy{First: 3 * time.Second, Max: 3 * time.Second, Notify: logOnce, Permanent: func(err error) bool {
		return slowly.Permanent(err) || !errors.Is(err, sandbox.ErrUnavailable)
	}}
	prove := func() (err error) {
		defer func() { in.reportProof(ctx, err) }()
		image, err := in.runtime.Image(ctx, images.Recipe{Base: "minimal"}, nil)
		if err != nil {
			return err
		}
		return sandbox.Prove(ctx, in.runtime, image)
	}
	return slowly.Do(ctx, func() error { return whileDown.Do(ctx, prove) })
}

// reportProof shows a failed try at start-up as stuck. An outage is the queue's pause to show.
func (in installation) reportProof(ctx context.Context, err error) {
	const key = "sandbox"
	switch {
	case err == nil:
		in.core.ClearStuck(key)
	case errors.Is(err, sandbox.ErrUnavailable):
		in.core.CheckEngine(ctx)
	case ctx.Err() == nil:
		why := notice.New("%s DisClaw tries again every minute, and `disclaw doctor` shows the details.", box.Explain(err))
		in.core.SetStuck(key, orchestrator.Stuck{What: notice.Markdown("Building and checking the agents' sandbox"), Why: why})
	}
}
