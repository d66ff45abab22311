package sandbox

import (
	"context"
	"errors"
	"regexp"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"
)

const agentRepository = "disclaw-agent"

// builtTag matches the tags that a recipe gives, and none that an operator is likely to add.
var builtTag = regexp.MustCompile(`^` + agentRepository + `:[a-z]+-[0-9a-f]{12}$`)

// RetireImages removes the agent images that were built before a time and are not wanted, and
// returns their tags. It forces nothing, so an image that a container uses stays.
func (s *Sandbox) RetireImages(ctx context.Context, before time.Time, wanted func(tag string) bool) (removed []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*engineTimeout)
	defer cancel()
	e, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	found, err := e.docker.ImageList(ctx, image.ListOptions{Filters: filters.NewArgs(filters.Arg("reference", agentRepository))})
	if err != nil {
		return nil, s.explain(e, "listing images", err)
	}
	for _, summary := range found {
		for _, tag := range summary.RepoTags {
			if !builtTag.MatchString(tag) || wanted(tag) || !time.Unix(summary.Created, 0).Before(before) {
				continue
			}
			switch gone, failure := retire(ctx, e, tag, before); {
			case gone:
				removed = append(removed, tag)
			case failure != nil && !cerrdefs.IsNotFound(failure) && !cerrdefs.IsConflict(failure):
				err = errors.Join(err, s.explain(e, "removing "+tag, failure))
			}
		}
	}
	return removed, err
}

func retire(ctx context.Context, e *engine, tag string, before time.Time) (gone bool, err error) {
	// A build from the cache gives an old image a new tag.
	details, err := e.docker.ImageInspect(ctx, tag)
	if err != nil || !details.Metadata.LastTagTime.Before(before) {
		return false, err
	}
	_, err = e.docker.ImageRemove(ctx, tag, image.RemoveOptions{PruneChildren: true})
	return err == nil, err
}
