package profiles

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"text/template"

	"github.com/disclaw/disclaw/internal/textfile"
)

//go:embed builtin
var builtin embed.FS

// A Set holds profiles by name. It does not change, and neither may its profiles.
type Set struct {
	profiles []*Profile
}

// Builtin returns the profiles that come with the program.
func Builtin() (*Set, error) {
	folders, err := fs.Sub(builtin, "builtin")
	if err != nil {
		return nil, err
	}
	return loadSet(folders)
}

// Get finds a profile by its name.
func (s *Set) Get(name string) (*Profile, bool) {
	for _, profile := range s.profiles {
		if profile.Name == name {
			return profile, true
		}
	}
	return nil, false
}

// All returns the profiles in the order of their names.
func (s *Set) All() []*Profile { return slices.Clone(s.profiles) }

// loadSet reads each folder as a profile. The .md files beside them are templates for all to use.
func loadSet(folders fs.FS) (*Set, error) {
	shared, err := template.ParseFS(folders, "*.md")
	if err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(folders, ".")
	if err != nil {
		return nil, err
	}
	var set Set
	var mistakes textfile.Mistakes
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		profile := readDefinition(folders, entry.Name(), &mistakes)
		profile.instructions = readInstructions(folders, profile.Name, shared, &mistakes)
		if profile.copies, err = readCopies(folders, profile.Name); err != nil {
			return nil, fmt.Errorf("read profile %s: %w", profile.Name, err)
		}
		set.profiles = append(set.profiles, profile)
	}
	if err := mistakes.Err(); err != nil {
		return nil, err
	}
	return &set, nil
}

// definition is profile.yaml.
type definition struct {
	Description string   `yaml:"description"`
	Model       string   `yaml:"model"`
	Tools       []string `yaml:"tools"`
	Seccomp     string   `yaml:"seccomp" oneof:"strict standard"`
	Image       Image    `yaml:"image"`
	Limits      Limits   `yaml:"limits"`
}

// tightest is what a profile gets where it says nothing.
var tightest = definition{
	Seccomp: "strict",
	Image:   Image{Base: "minimal"},
	Limits:  Limits{MemoryMB: 1024, CPUs: 1, Processes: 128, TmpMB: 64},
}

func readDefinition(folders fs.FS, name string, mistakes *textfile.Mistakes) *Profile {
	d, file := tightest, path.Join(name, "profile.yaml")
	if text, ok := textfile.Read(folders, file, file, mistakes); ok {
		textfile.ParseYAML(file, text, &d, mistakes)
	}
	return &Profile{
		Name: name, Description: d.Description, Model: d.Model,
		Tools: d.Tools, Seccomp: d.Seccomp, Image: d.Image, Limits: d.Limits,
	}
}

func readInstructions(folders fs.FS, name string, shared *template.Template, mistakes *textfile.Mistakes) *template.Template {
	file := path.Join(name, "CLAUDE.md")
	text, _ := textfile.Read(folders, file, file, mistakes)
	// Clone fails only for HTML templates.
	instructions, err := template.Must(shared.Clone()).New(file).Parse(text)
	if err == nil && text != "" {
		_, err = render(instructions, Identity{})
	}
	if err != nil {
		mistakes.Add(textfile.Place{File: file}, err.Error(), "Mend the template. It may use {{.Name}}, {{.DisplayName}} and {{.Role}}.")
	}
	return instructions
}

func readCopies(folders fs.FS, name string) ([]File, error) {
	var copies []File
	for _, kind := range []string{"agents", "commands", "skills"} {
		err := fs.WalkDir(folders, path.Join(name, kind), func(file string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(folders, file)
			copies = append(copies, File{Path: ".claude" + file[len(name):], Data: data})
			return err
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return copies, nil
}
