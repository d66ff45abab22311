// Package images holds everything needed to build the agent images, so that no checkout is.
package images

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// CLIVersion is the version of the claude CLI, which every image holds at /usr/local/bin/claude.
const CLIVersion = "2.1.358"

// InstallCLI is an instruction that every image has, by which its layers are found in a builder's cache.
const InstallCLI = "COPY --from=cli /cli/claude /usr/local/bin/claude"

// The module file cannot be called go.mod here: that would make this folder a module of its own.
//
//go:embed Dockerfile guest.mod guest.sum guest/*.go wire/*.go
var sources embed.FS

// Recipe says which image is wanted.
type Recipe struct {
	Base string // "minimal" or "dev"
	// Packages are Debian's, and Steps are shell commands run as root after them.
	Packages, Steps []string
	// Added are the Debian packages of one agent. They go in last, and only their names can be chosen.
	Added []string
	// Profile is for messages that say how to make the image. It is no part of it.
	Profile string
}

// Build is what an image builder needs to make a recipe's image.
type Build struct {
	Tag     string            // a hash of everything that goes into the image
	Target  string            // the Dockerfile's stage
	Args    map[string]string // its build arguments
	Bases   []string          // the images that it starts from
	Context []byte            // a tar archive
	Steps   []string          // a progress line for each of the Dockerfile's instructions
	Stages  []Stage           // in the Dockerfile's order, for builders that count in each stage apart
}

// A Stage gives its instructions as indexes into Build.Steps.
type Stage struct {
	Name   string
	First  int   // its FROM
	Layers []int // those that change files
}

// Build works out how to make the image. It runs nothing. Equal recipes may share one result,
// which must not be changed.
func (r Recipe) Build() (Build, error) {
	r.Profile = ""
	key := fmt.Sprintf("%q", r)
	if known, ok := builds.Load(key); ok {
		return known.(Build), nil
	}
	build, err := r.buildFrom(sources)
	if err == nil && len(r.Added) == 0 {
		builds.Store(key, build)
	}
	return build, err
}

// builds caches the archives and hashes of the profiles' recipes, which are few.
var builds sync.Map

func (r Recipe) buildFrom(files fs.FS) (Build, error) {
	if r.Base != "minimal" && r.Base != "dev" {
		return Build{}, fmt.Errorf("there is no image %q: use minimal or dev", r.Base)
	}
	if err := checkAdded(r.Added); err != nil {
		return Build{}, err
	}
	dockerfile, err := readText(files, "Dockerfile")
	if err != nil {
		return Build{}, err
	}
	dockerfile = bytes.Replace(dockerfile, []byte("# extras: "+r.Base+"\n"), r.extras(), 1)
	context, err := archive(files, dockerfile)
	if err != nil {
		return Build{}, err
	}
	hash := sha256.New()
	hash.Write(context)
	hash.Write([]byte(CLIVersion))
	lines, stages := steps(string(dockerfile), r.Base)
	return Build{
		Tag:     fmt.Sprintf("disclaw-agent:%s-%x", r.Base, hash.Sum(nil)[:6]),
		Target:  r.Base,
		Args:    map[string]string{"CLI_VERSION": CLIVersion},
		Bases:   bases(dockerfile),
		Context: context,
		Steps:   lines,
		Stages:  stages,
	}, nil
}

const installPackages = `apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends -- "$@"
rm -rf /var/lib/apt/lists/*`

//go:embed chromium.sh
var chromiumSettings string

// setUpChromium takes the settings as its argument. Any package or step may have installed Chromium.
const setUpChromium = `if [ -d /etc/chromium.d ]; then printf %s "$1" >/etc/chromium.d/disclaw; fi`

// extras returns the instructions for the recipe's packages and steps. They are in the JSON form,
// where no text can end an instruction or begin another.
func (r Recipe) extras() []byte {
	var text []byte
	run := func(label string, args ...string) {
		command, _ := json.Marshal(append([]string{"/bin/sh", "-ec"}, args...)) // Strings always encode.
		text = fmt.Appendf(text, "# step: %s\nRUN %s\n", label, command)
	}
	if len(r.Packages) > 0 {
		run("installing the profile's packages", append([]string{installPackages, "sh"}, slices.Sorted(slices.Values(r.Packages))...)...)
	}
	for i, step := range r.Steps {
		run(fmt.Sprintf("running the profile's step %d", i+1), step)
	}
	if len(r.Added) > 0 {
		run("installing the agent's packages", append([]string{installAdded, "sh"}, slices.Sorted(slices.Values(r.Added))...)...)
	}
	if len(text) > 0 {
		run("setting up what was installed", setUpChromium, "sh", strings.ReplaceAll(chromiumSettings, "\r\n", "\n"))
	}
	return text
}

// archive lays the files out as a module that holds the guest alone.
func archive(files fs.FS, dockerfile []byte) ([]byte, error) {
	atTop := map[string]string{"Dockerfile": "Dockerfile", "guest.mod": "go.mod", "guest.sum": "go.sum"}
	var buffer bytes.Buffer
	w := tar.NewWriter(&buffer)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := readText(files, name)
		if err != nil {
			return err
		}
		if name == "Dockerfile" {
			text = dockerfile
		}
		target, ok := atTop[name]
		if !ok {
			target = "images/" + name
		}
		if err := w.WriteHeader(&tar.Header{Name: target, Mode: 0o644, Size: int64(len(text))}); err != nil {
			return err
		}
		_, err = w.Write(text)
		return err
	})
	if err == nil {
		err = w.Close()
	}
	return buffer.Bytes(), err
}

// readText undoes the line endings of a Windows checkout, which would change the tag.
func readText(files fs.FS, name string) ([]byte, error) {
	text, err := fs.ReadFile(files, name)
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), err
}

// baseImage has a tag, which tells it from one of the Dockerfile's own stages.
var baseImage = regexp.MustCompile(`(?m)^FROM (\S+:\S+)`)

func bases(dockerfile []byte) (references []string) {
	for _, match := range baseImage.FindAllSubmatch(dockerfile, -1) {
		references = append(references, string(match[1]))
	}
	slices.Sort(references)
	return slices.Compact(references)
}

// steps gives each instruction, to the end of the target stage, the "step:" comment above it.
func steps(dockerfile, target string) (lines []string, stages []Stage) {
	var labels []string
	var stepOf []int
	inTarget := false
	for line := range strings.SplitSeq(strings.ReplaceAll(dockerfile, "\\\n", ""), "\n") {
		if label, ok := strings.CutPrefix(line, "# step: "); ok {
			labels = append(labels, label)
		}
		if line == "" || line[0] == '#' {
			continue
		}
		if strings.HasPrefix(line, "FROM ") {
			if inTarget {
				break
			}
			inTarget = strings.HasSuffix(line, " AS "+target)
			stages = append(stages, Stage{Name: line[strings.LastIndex(line, " ")+1:], First: len(stepOf)})
		} else if verb, _, _ := strings.Cut(line, " "); slices.Contains([]string{"RUN", "COPY", "ADD", "WORKDIR"}, verb) {
			stage := &stages[len(stages)-1]
			stage.Layers = append(stage.Layers, len(stepOf))
		}
		stepOf = append(stepOf, len(labels))
	}
	lines = make([]string, len(stepOf))
	for i, step := range stepOf {
		lines[i] = fmt.Sprintf("Step %d of %d: %s", step, stepOf[len(stepOf)-1], labels[step-1])
	}
	return lines, stages
}
