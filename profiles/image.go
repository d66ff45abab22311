package profiles

import (
	"slices"

	"github.com/disclaw/disclaw/images"
)

// Recipe names the image, with any packages that one agent was given.
func (i Image) Recipe(added ...string) images.Recipe {
	return images.Recipe{Base: i.Base, Packages: i.Packages, Steps: i.Steps, Added: added}
}

// AgentRecipe names the image of an agent with these packages.
func (p *Profile) AgentRecipe(added []string) images.Recipe {
	recipe := p.Image.Recipe(added...)
	recipe.Profile = p.Name
	return recipe
}

// HasShell reports whether the agent may run commands.
func (p *Profile) HasShell() bool { return slices.Contains(p.Tools, "Bash") }
