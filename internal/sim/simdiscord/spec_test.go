package simdiscord_test

import (
	"errors"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	sim "github.com/disclaw/disclaw/internal/sim/simdiscord"
)

type object = map[string]any

// missingFields lists the required fields that a value lacks. Of several alternatives, the closest counts.
func missingFields(schemas, schema object, value any, where string) (missing []string) {
	if ref, ok := schema["$ref"].(string); ok {
		return missingFields(schemas, schemas[ref[strings.LastIndex(ref, "/")+1:]].(object), value, where)
	}
	if alternatives, ok := schema["oneOf"].([]any); ok && value != nil {
		for _, alternative := range alternatives {
			if alternative.(object)["type"] == "null" {
				continue
			}
			lacks := missingFields(schemas, alternative.(object), value, where)
			if len(lacks) == 0 {
				return nil
			} else if missing == nil || len(lacks) < len(missing) {
				missing = lacks
			}
		}
	}
	switch value := value.(type) {
	case []any:
		items, _ := schema["items"].(object)
		for _, item := range value {
			missing = append(missing, missingFields(schemas, items, item, where+"[]")...)
		}
	case object:
		required, _ := schema["required"].([]any)
		for _, name := range required {
			if _, ok := value[name.(string)]; !ok {
				missing = append(missing, where+"."+name.(string))
			}
		}
		properties, _ := schema["properties"].(object)
		for name, field := range value {
			property, _ := properties[name].(object)
			missing = append(missing, missingFields(schemas, property, field, where+"."+name)...)
		}
	}
	return missing
}

func TestAnswersHaveTheStatusAndFieldsOfDiscordsSpec(t *testing.T) {
	const location = "../../../../shared/discord/openapi.json"
	data, err := os.ReadFile(location)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("not compared: Discord's OpenAPI description is absent from " + location)
	}
	require.NoError(t, err)
	spec := document(data).at().(object)
	schemas := spec["components"].(object)["schemas"].(object)
	parameter := regexp.MustCompile(`\{\w+\}`)

	b := start(t, sim.Options{})
	b.observe = func(method, path string, r reply) {
		for template, operations := range spec["paths"].(object) {
			if !regexp.MustCompile("^" + parameter.ReplaceAllString(template, "[^/]+") + "$").MatchString(path) {
				continue
			}
			responses := operations.(object)[strings.ToLower(method)].(object)["responses"].(object)
			require.Contains(t, responses, strconv.Itoa(r.status), path)
			if content, ok := responses[strconv.Itoa(r.status)].(object)["content"].(object); ok {
				assert.Empty(t, missingFields(schemas, content["application/json"].(object)["schema"].(object), r.at(), template))
			}
			return
		}
		t.Errorf("%s is not in the spec", path)
	}
	guild := "/guilds/" + b.GuildID()
	said := b.Owner().Say("general", b.Owner().Mention(), sim.WithFiles(sim.File{Name: "a"}), sim.Poll("?"), sim.Sticker("wave"))
	b.Owner().Say("general", "", sim.Forward(said))
	own := b.general + "/messages/" + b.post(`{"message_reference":{"message_id":"`+said.ID+`"},
		"components":[{"type":1,"components":[{"type":2,"style":1,"label":"x","custom_id":"a"}]}]}`)
	b.register()
	b.expect(204, "PUT", own+"/reactions/👀/@me", "")
	b.expect(204, "POST", b.general+"/typing", "")
	b.expect(200, "PATCH", own, hello)
	b.expect(201, "POST", own+"/threads", `{"name":"x"}`)
	b.expect(201, "POST", guild+"/channels", `{"name":"x"}`)
	for _, path := range []string{
		"/gateway", "/gateway/bot", "/applications/@me", "/users/@me", guild, guild + "/channels", guild + "/threads/active",
		guild + "/members/" + b.BotID(), b.general, b.general + "/messages", own,
	} {
		b.expect(200, "GET", path, "")
	}
	b.expect(204, "DELETE", own, "")
	b.expect(200, "DELETE", b.general, "")
}
