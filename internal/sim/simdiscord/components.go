package simdiscord

import (
	"encoding/json"
	"slices"
	"unicode/utf8"
)

const (
	componentRow       = 1
	componentButton    = 2
	componentSelect    = 3
	componentTextInput = 4
	componentText      = 10
	componentContainer = 17
	componentLabel     = 18

	linkButton = 5
)

// Component is a button, a select, a text input, or something that holds them.
type Component struct {
	Type        int             `json:"type"`
	ID          int             `json:"id"`
	CustomID    string          `json:"custom_id,omitempty"`
	Label       string          `json:"label,omitempty"`
	Description string          `json:"description,omitempty"`
	Style       int             `json:"style,omitempty"`
	URL         string          `json:"url,omitempty"`
	Emoji       json.RawMessage `json:"emoji,omitempty"`
	Disabled    bool            `json:"disabled,omitempty"`
	Placeholder string          `json:"placeholder,omitempty"`
	Options     []SelectOption  `json:"options,omitempty"`
	MaxValues   int             `json:"max_values,omitempty"`
	MaxLength   int             `json:"max_length,omitempty"`
	Required    *bool           `json:"required,omitempty"`
	Value       string          `json:"value,omitempty"`
	Content     string          `json:"content,omitempty"`
	Components  []Component     `json:"components,omitempty"`
	Component   *Component      `json:"component,omitempty"`
}

// SelectOption is one line of a select.
type SelectOption struct {
	Label       string `json:"label"`
	Value       string `json:"value"`
	Description string `json:"description,omitempty"`
}

// Modal is a form that the bot opened.
type Modal struct {
	CustomID   string
	Title      string
	Components []Component
}

// Embed holds the parts of an embed that have limits.
type Embed struct {
	Type        string `json:"type"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	URL         string `json:"url,omitempty"`
	Color       int    `json:"color,omitempty"`
	Fields      []struct {
		Name   string `json:"name"`
		Value  string `json:"value"`
		Inline bool   `json:"inline"`
	} `json:"fields,omitempty"`
	Footer struct {
		Text string `json:"text"`
	} `json:"footer,omitzero"`
	Author struct {
		Name string `json:"name"`
	} `json:"author,omitzero"`
}

func (c Component) isSelect() bool { return c.Type == componentSelect || 5 <= c.Type && c.Type <= 8 }

// leaves unwraps rows and Labels. An input takes the text of its Label.
func leaves(components []Component) []Component {
	var out []Component
	for _, c := range components {
		switch {
		case c.Component != nil:
			inner := *c.Component
			inner.Label = c.Label
			out = append(out, inner)
		case c.Components != nil:
			out = append(out, leaves(c.Components)...)
		default:
			out = append(out, c)
		}
	}
	return out
}

func (f form) rows(rows []Component) {
	f.count("components", len(rows), 0, 5)
	for _, row := range rows {
		f.require(row.Type == componentRow, "components.type", "Must be an action row.")
		f.count("components.components", len(row.Components), 1, 5)
		for _, c := range row.Components {
			f.require(c.Type == componentButton || c.isSelect() && len(row.Components) == 1,
				"components.components", "A row holds buttons or one select.")
		}
	}
	f.controls(rows)
}

func (f form) modal(m Modal) {
	f.text("title", m.Title, 1, 45)
	f.text("custom_id", m.CustomID, 1, 100)
	f.count("components", len(m.Components), 1, 5)
	for _, c := range m.Components {
		switch c.Type {
		case componentLabel:
			f.text("components.label", c.Label, 1, 45)
			f.text("components.description", c.Description, 0, 100)
			f.require(c.Component != nil && (c.Component.Type == componentTextInput || c.Component.isSelect()),
				"components.component", "A label holds one input.")
		case componentRow:
			f.require(len(c.Components) == 1 && c.Components[0].Type == componentTextInput,
				"components.components", "A row of a modal holds one text input.")
		default:
			f.require(c.Type == componentText, "components.type", "Not allowed in a modal.")
		}
	}
	f.controls(m.Components)
}

func (f form) controls(components []Component) {
	var seen []string
	for _, c := range leaves(components) {
		switch c.Type {
		case componentText:
			continue
		case componentButton:
			f.text("components.label", c.Label, 0, 80)
			f.require(c.Label != "" || c.Emoji != nil, "components.label", "A button needs a label or an emoji.")
			f.require(1 <= c.Style && c.Style <= linkButton, "components.style", "Must be between 1 and 5.")
			if c.Style == linkButton {
				f.text("components.url", c.URL, 1, 512)
				f.require(c.CustomID == "", "components.custom_id", "A link button has none.")
				continue
			}
			f.require(c.URL == "", "components.url", "Only a link button has one.")
		case componentSelect:
			f.selectMenu(c)
		case componentTextInput:
			f.require(c.Style == 1 || c.Style == 2, "components.style", "Must be 1 or 2.")
			f.text("components.label", c.Label, 1, 45)
			f.text("components.placeholder", c.Placeholder, 0, 100)
			f.text("components.value", c.Value, 0, 4000)
			f.count("components.max_length", c.MaxLength, 0, 4000)
		}
		f.text("components.custom_id", c.CustomID, 1, 100)
		f.require(!slices.Contains(seen, c.CustomID), "components.custom_id", "Must be unique.")
		seen = append(seen, c.CustomID)
	}
}

func (f form) selectMenu(c Component) {
	f.text("components.placeholder", c.Placeholder, 0, 150)
	f.count("components.options", len(c.Options), max(1, c.MaxValues), 25)
	var seen []string
	for _, o := range c.Options {
		f.text("components.options.label", o.Label, 1, 100)
		f.text("components.options.value", o.Value, 1, 100)
		f.text("components.options.description", o.Description, 0, 100)
		f.require(!slices.Contains(seen, o.Value), "components.options.value", "Must be unique.")
		seen = append(seen, o.Value)
	}
}

func (f form) embeds(embeds []Embed) {
	f.count("embeds", len(embeds), 0, 10)
	total := 0
	text := func(field, value string, most int) {
		f.text("embeds."+field, value, 0, most)
		total += utf8.RuneCountInString(value)
	}
	for _, e := range embeds {
		text("title", e.Title, 256)
		text("description", e.Description, 4096)
		text("footer.text", e.Footer.Text, 2048)
		text("author.name", e.Author.Name, 256)
		f.count("embeds.fields", len(e.Fields), 0, 25)
		for _, field := range e.Fields {
			text("fields.name", field.Name, 256)
			text("fields.value", field.Value, 1024)
		}
	}
	f.require(total <= 6000, "embeds", "Embed size exceeds maximum size of 6000")
}
