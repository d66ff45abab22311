package docker

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types"
	dockerbuild "github.com/docker/docker/api/types/build"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"

	"github.com/disclaw/disclaw/images"
)

const buildTimeout = time.Hour

// A build makes one image, however many callers wait for it.
type build struct {
	images.Build
	latest atomic.Pointer[progress]
}

// progress is a list that grows at its end, which each waiter follows at its own pace. Its last
// element has the build's result.
type progress struct {
	line  string
	ended bool
	err   error

	next    *progress
	hasNext chan struct{}
}

func (b *build) add(next progress) {
	next.hasNext = make(chan struct{})
	if last := b.latest.Swap(&next); last != nil {
		last.next = &next
		close(last.hasNext)
	}
}

// Image implements sandbox.Images. It returns the tag of the recipe's image, and builds it first
// if it is missing. Cancelling ctx ends the wait, not the build. progress runs on the caller's goroutine.
func (r *Runtime) Image(ctx context.Context, recipe images.Recipe, progress func(step string)) (tag string, err error) {
	wanted, err := recipe.Build()
	if err != nil {
		return "", err
	}
	return wanted.Tag, r.ensureImage(ctx, wanted, progress)
}

func (r *Runtime) ensureImage(ctx context.Context, wanted images.Build, report func(string)) error {
	if err := r.work.Add(); err != nil {
		return err
	}
	b := &build{Build: wanted}
	b.add(progress{})
	if known, found := r.builds.LoadOrStore(b.Tag, b); found {
		r.work.Done()
		return known.(*build).latest.Load().follow(ctx, report)
	}
	first := b.latest.Load()
	go func() {
		defer r.work.Done()
		err := r.buildIfMissing(b)
		if err != nil {
			r.builds.CompareAndDelete(b.Tag, b)
		}
		b.add(progress{ended: true, err: err})
	}()
	return first.follow(ctx, report)
}

// follow reports this line and all later ones, and returns the build's result.
func (p *progress) follow(ctx context.Context, report func(string)) error {
	for ; !p.ended; p = p.next {
		if report != nil && p.line != "" {
			report(p.line)
		}
		select {
		case <-p.hasNext:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return p.err
}

// knownBuild returns nil if the tag has no build.
func (r *Runtime) knownBuild(tag string) *build {
	known, _ := r.builds.Load(tag)
	b, _ := known.(*build)
	return b
}

func (r *Runtime) reportStep(b *build, line string) {
	r.opts.Log.Info("building an agent image", "image", b.Tag, "step", line)
	b.add(progress{line: line})
}

func (r *Runtime) buildIfMissing(b *build) error {
	ctx, cancel := context.WithTimeout(r.work.Context(), buildTimeout)
	defer cancel()
	d, err := r.connect(ctx)
	if err != nil {
		return err
	}
	if _, err := d.ImageInspect(ctx, b.Tag); !cerrdefs.IsNotFound(err) {
		return d.explain("looking for an image", err)
	}

	err = r.runBuild(ctx, d, b)
	if err == nil {
		_, err = d.ImageInspect(ctx, b.Tag) // the output also ends when the daemon stops
	}
	if err != nil {
		return d.explain("building "+b.Tag, fmt.Errorf("%w: %w", ErrImageBuild, err))
	}
	r.opts.Log.Info("built an agent image", "image", b.Tag)
	return nil
}

const agentRepository = "disclaw-agent"

// builtTag matches the tags that a recipe gives, and none that an operator is likely to add.
var builtTag = regexp.MustCompile(`^` + agentRepository + `:[a-z]+-[0-9a-f]{12}$`)

// RetireImages removes the agent images that were built before a time and are not wanted, and
// returns their tags. It forces nothing, so an image that a container uses stays.
func (r *Runtime) RetireImages(ctx context.Context, before time.Time, wanted func(tag string) bool) (removed []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*callTimeout)
	defer cancel()
	d, err := r.connect(ctx)
	if err != nil {
		return nil, err
	}
	found, err := d.ImageList(ctx, image.ListOptions{Filters: filters.NewArgs(filters.Arg("reference", agentRepository))})
	if err != nil {
		return nil, d.explain("listing images", err)
	}
	for _, summary := range found {
		for _, tag := range summary.RepoTags {
			tag = strings.TrimPrefix(tag, "docker.io/library/") // as Podman writes it
			if !builtTag.MatchString(tag) || wanted(tag) || !time.Unix(summary.Created, 0).Before(before) {
				continue
			}
			details, failure := d.ImageInspect(ctx, tag)
			if failure == nil && details.Metadata.LastTagTime.Before(before) { // A build from the cache gives an old image a new tag.
				if _, failure = d.ImageRemove(ctx, tag, image.RemoveOptions{PruneChildren: true}); failure == nil {
					removed = append(removed, tag)
				}
			}
			if !cerrdefs.IsNotFound(failure) && !cerrdefs.IsConflict(failure) {
				err = errors.Join(err, d.explain("removing "+tag, failure))
			}
		}
	}
	if len(removed) > 0 {
		err = errors.Join(err, d.explain("pruning the build cache", d.pruneBuildCache(ctx)))
	}
	return removed, err
}

// pruneBuildCache frees the layers of removed agent images, which BuildKit keeps. It takes only
// what was built on top of the CLI's layer, so the cache of other builds stays.
func (d *daemon) pruneBuildCache(ctx context.Context) error {
	if ping, err := d.Ping(ctx); err != nil || ping.BuilderVersion != dockerbuild.BuilderBuildKit {
		return err
	}
	usage, err := d.DiskUsage(ctx, types.DiskUsageOptions{Types: []types.DiskUsageObject{types.BuildCacheObject}})
	if err != nil {
		return err
	}
	var ours []string
	children := map[string][]string{}
	for _, record := range usage.BuildCache {
		if strings.HasSuffix(record.Description, images.InstallCLI) {
			ours = append(ours, record.ID)
		}
		for _, parent := range record.Parents {
			children[parent] = append(children[parent], record.ID)
		}
	}
	for i := 0; i < len(ours); i++ {
		ours = append(ours, children[ours[i]]...)
	}
	if len(ours) == 0 {
		return nil
	}
	// The filter is a regular expression. BuildKit leaves what an image or a build still uses.
	_, err = d.BuildCachePrune(ctx, dockerbuild.CachePruneOptions{Filters: filters.NewArgs(filters.Arg("id", strings.Join(ours, "|")))})
	return err
}
