package textfile

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Document is a YAML file that has been read. It remembers where each key stood.
type Document struct {
	file     string
	lines    map[string]int
	mistakes *Mistakes
}

// Auto is the value of a number that is written as "auto".
const Auto = -1

// ParseYAML fills the struct that into points to. A key that is absent, empty or wrong
// leaves its field as it was, so defaults are set beforehand.
//
// A field's `yaml` tag names its key. Numbers need a `range:"1 64"` tag, and with `auto:"true"` may be Auto; strings may have
// `oneof:"a b"`, or `verbatim:"true"` to keep quotes inside the value.
// Fields are structs, slices, strings, booleans and numbers. An embedded struct adds its keys.
func ParseYAML(file, text string, into any, mistakes *Mistakes) *Document {
	d := &Document{file: file, lines: map[string]int{}, mistakes: mistakes}
	roots, err := parseLeniently(text)
	if err != nil {
		d.reportSyntax(text, err)
	}
	for _, root := range roots {
		d.decode(root, reflect.ValueOf(into).Elem(), "", "")
	}
	return d
}

// Position says where a key, such as "access.admins", or an item, such as "access.admins.0", stood.
func (d *Document) Position(key string) Position { return Position{d.file, d.lines[key]} }

var (
	quotedWindowsPath = regexp.MustCompile(`"(?:[A-Za-z]:|~|\.\.?)\\[^\\"\n][^"\n]*"`)
	leadingTabs       = regexp.MustCompile(`(?m)^[ \t]*(?:-[ \t]+)?`)
	syntaxLine        = regexp.MustCompile(`line (\d+):`)
	missingSpace      = regexp.MustCompile(`(?m)^[ \t]*[a-z_]+(?::[^\s/]|:/[^/]| *=)`)
	hashValue         = regexp.MustCompile(`^#[^\s#]`)
	groupedDigits     = regexp.MustCompile(`^[1-9]\d{0,2}(?:[ _']\d{3})+$|^[1-9]\d{0,2}(?:,\d{3}){2,}$`)
	plainNumber       = regexp.MustCompile(`^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$`)
	thousandsOrPoint  = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
)

// escapeBackslashes stops YAML from finding a line break in "D:\new".
func escapeBackslashes(path string) string { return strings.ReplaceAll(path, `\`, `\\`) }

func expandTabs(indent string) string { return strings.ReplaceAll(indent, "\t", "    ") }

// parseLeniently forgives code fences, Windows paths and tabs, and keeps the lines' numbers.
func parseLeniently(text string) ([]*yaml.Node, error) {
	text = quotedWindowsPath.ReplaceAllStringFunc(withoutFences(text), escapeBackslashes)
	if roots, err := parse(text); err == nil {
		return roots, nil
	}
	// Only now, because tabs are content in a file that is valid.
	return parse(leadingTabs.ReplaceAllStringFunc(text, expandTabs))
}

// parse returns every document, so that nothing after a "---" is silently dropped.
func parse(text string) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, document.Content...)
	}
}

func (d *Document) reportSyntax(text string, err error) {
	at := Position{File: d.file}
	if match := missingSpace.FindStringIndex(text); match != nil {
		at.Line = 1 + strings.Count(text[:match[0]], "\n")
		d.mistakes.Add(at, "This line is not of the form key: value.", "Put a colon and a space after the key.")
		return
	}
	if match := syntaxLine.FindStringSubmatch(err.Error()); match != nil {
		at.Line, _ = strconv.Atoi(match[1])
	}
	d.mistakes.Add(at, "The YAML is not valid here or just below.",
		"Line up the indentation, close every quote and bracket, and put values with special characters in 'single quotes'.")
}

func (d *Document) reject(node *yaml.Node, problem, fix string) {
	d.mistakes.Add(Position{d.file, node.Line}, problem, fix)
}

func (d *Document) decode(node *yaml.Node, into reflect.Value, key string, tag reflect.StructTag) {
	if node.Alias != nil {
		node = node.Alias
	}
	switch {
	case node.ShortTag() == "!!null":
	case into.Kind() == reflect.Struct:
		d.decodeStruct(node, into, key)
	case into.Kind() == reflect.Slice:
		d.decodeList(node, into, key, tag)
	case node.Kind != yaml.ScalarNode:
		d.reject(node, key+" takes a single value.", "Write one value after the colon, without brackets.")
	default:
		if fix := setScalar(into, node.Value, tag); fix != "" {
			d.reject(node, key+" cannot have this value.", fix)
		}
	}
}

func (d *Document) decodeStruct(node *yaml.Node, into reflect.Value, parent string) {
	fields := slices.DeleteFunc(reflect.VisibleFields(into.Type()), func(f reflect.StructField) bool { return f.Tag.Get("yaml") == "" })
	var known []string
	for _, field := range fields {
		known = append(known, field.Tag.Get("yaml"))
	}
	if node.Kind != yaml.MappingNode {
		d.reject(node, strings.TrimSpace(parent+" must hold keys with values."),
			"Write key: value, with a space after the colon. The keys are "+strings.Join(known, ", ")+".")
		return
	}
	for pair := range slices.Chunk(node.Content, 2) {
		name := Unquote(pair[0].Value)
		key := strings.TrimPrefix(parent+"."+name, ".")
		field := slices.Index(known, name)
		switch {
		case field < 0:
			d.reject(pair[0], "There is no key "+showKey(name)+".", Suggest(name, known))
		case d.lines[key] > 0:
			d.reject(pair[0], fmt.Sprintf("%s is already set on line %d.", key, d.lines[key]), "Keep one of the two.")
		case pair[1].ShortTag() == "!!null" && hashValue.MatchString(pair[0].LineComment+pair[1].LineComment):
			d.reject(pair[0], key+" is empty, because # starts a comment.", "Put the value in quotes, or leave out the #.")
		default:
			d.lines[key] = pair[0].Line
			d.decode(pair[1], into.FieldByIndex(fields[field].Index), key, fields[field].Tag)
		}
	}
}

var wordsOnly = regexp.MustCompile(`^[\pL_ -]+\d?$`)

// showKey quotes a key unless it could be a pasted secret.
func showKey(name string) string {
	if len([]rune(name)) <= 40 && wordsOnly.MatchString(name) {
		return strconv.Quote(name)
	}
	return "of this name"
}

func (d *Document) decodeList(node *yaml.Node, into reflect.Value, key string, tag reflect.StructTag) {
	items := node.Content
	if node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node}
	}
	into.SetZero()
	for _, item := range items {
		itemKey := key + "." + strconv.Itoa(into.Len())
		d.lines[itemKey] = item.Line
		value := reflect.New(into.Type().Elem()).Elem()
		if d.decode(item, value, itemKey, tag); !value.IsZero() {
			into.Set(reflect.Append(into, value))
		}
	}
}

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "1": true, "false": false, "no": false, "off": false, "0": false}

// setScalar works from the text as written, so a long id keeps its digits and 010 is ten.
// It returns the fix when the text does not suit the field.
func setScalar(into reflect.Value, text string, tag reflect.StructTag) (fix string) {
	if tag.Get("verbatim") == "" {
		text = Unquote(text)
	}
	word, choices := strings.ToLower(text), strings.Fields(tag.Get("oneof"))
	switch {
	case text == "":
	case slices.Contains(choices, word):
		into.SetString(word)
	case len(choices) > 0:
		return Suggest(word, choices)
	case into.Kind() == reflect.String:
		into.SetString(text)
	case into.Kind() == reflect.Bool:
		value, known := booleans[word]
		if !known {
			return "Write true or false."
		}
		into.SetBool(value)
	case tag.Get("auto") == "":
		return setNumber(into, text, tag)
	case word == "auto":
		into.SetInt(Auto)
	default:
		if fix := setNumber(into, text, tag); fix != "" {
			return fix + " Or write auto."
		}
	}
	return ""
}

func setNumber(into reflect.Value, text string, tag reflect.StructTag) (fix string) {
	minText, maxText, _ := strings.Cut(tag.Get("range"), " ")
	low, _ := strconv.ParseFloat(minText, 64)
	high, _ := strconv.ParseFloat(maxText, 64)
	if thousandsOrPoint.MatchString(text) {
		return "It could mean thousands or decimals: write thousands without a separator, and at most two decimals after a point."
	}
	if groupedDigits.MatchString(text) {
		text = strings.NewReplacer(" ", "", "_", "", "'", "", ",", "").Replace(text)
	}
	n, err := strconv.ParseFloat(text, 64)
	valid := err == nil && plainNumber.MatchString(text) && low <= n && n <= high
	switch {
	case valid && into.CanFloat():
		into.SetFloat(n)
	case into.CanFloat():
		return fmt.Sprintf("Write a number from %s to %s, with a point for decimals and no unit.", minText, maxText)
	case valid && n == float64(int64(n)):
		into.SetInt(int64(n))
	default:
		return fmt.Sprintf("Write a whole number from %s to %s, with no unit.", minText, maxText)
	}
	return ""
}
