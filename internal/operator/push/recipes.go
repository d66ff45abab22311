package push

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/internal/web/api"
	"github.com/disclaw/disclaw/profiles"
)

// Added is one agent's whole list of packages, on top of its profile's image.
type Added struct {
	Profile  string
	Packages []string
}

// ParseAdded reads PROFILE=PACKAGE,PACKAGE.
func ParseAdded(text string) (Added, error) {
	profile, packages, found := strings.Cut(text, "=")
	if !found || packages == "" {
		return Added{}, fmt.Errorf("--packages has %q; give the agent's profile and all its packages, as in developer=ffmpeg,pandoc", text)
	}
	return Added{profile, slices.Compact(slices.Sorted(strings.SplitSeq(packages, ",")))}, nil
}

// ReadAgents finds the packages in a file that `disclaw agent list --json` has written.
func ReadAgents(path string) (added []Added, err error) {
	const maxSize = 64 << 20
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var list api.Agents
	if json.NewDecoder(io.LimitReader(file, maxSize)).Decode(&list) != nil || list.Agents == nil {
		return nil, fmt.Errorf("%s is not a list of agents in at most %d MiB of UTF-8; write it with `disclaw agent list --json`", path, maxSize>>20)
	}
	for _, agent := range list.Agents {
		if len(agent.Packages) > 0 {
			added = append(added, Added{agent.Profile, agent.Packages})
		}
	}
	return added, nil
}

// agentBuilds lists each wanted image once.
func agentBuilds(set *profiles.Set, only []string, added []Added) (builds []images.Build, err error) {
	var names []string
	for _, profile := range set.All() {
		names = append(names, profile.Name)
	}
	recipes := []images.Recipe{{Base: "minimal"}} // for the check at start-up
	if len(only) == 0 {
		recipes, only = append(recipes, images.Recipe{Base: "dev"}), names // for jobs, which need git
	}
	var wanted []Added
	for _, name := range only {
		wanted = append(wanted, Added{Profile: name})
	}
	for _, image := range append(wanted, added...) {
		profile, found := set.Get(image.Profile)
		if !found {
			return nil, fmt.Errorf("there is no profile %q; choose one of %s, or put it in profiles.d", image.Profile, strings.Join(names, ", "))
		}
		recipes = append(recipes, profile.Image.Recipe(image.Packages...))
	}
	for _, recipe := range recipes {
		build, err := recipe.Build()
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(builds, func(other images.Build) bool { return other.Tag == build.Tag }) {
			builds = append(builds, build)
		}
	}
	return builds, nil
}

// BuiltinTags names the images of the built-in profiles.
func BuiltinTags() (tags []string, err error) {
	set, err := profiles.Builtin()
	if err != nil {
		return nil, err
	}
	builds, err := agentBuilds(set, nil, nil)
	for _, build := range builds {
		tags = append(tags, build.Tag)
	}
	return tags, err
}
