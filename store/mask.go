package store

import (
	"reflect"
	"slices"
	"strings"

	"github.com/uptrace/bun/dialect/sqlitedialect"
	"github.com/uptrace/bun/schema"

	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/secret"
)

// Mask keeps secrets out of the text that people and agents write, in every field tagged `store:"text"`.
// Reading masks too, for rows that are older than a secret. It must be called before any other use.
func (s *Store) Mask(secrets *secret.Set) { s.dialect().secrets = secrets }

func (s *Store) dialect() *dialect { return s.db.Dialect().(*dialect) }

// text prepares what a person or an agent wrote for a statement that has no model.
func (s *Store) text(text string) string { return s.dialect().text(text) }

// storable replaces NUL, which bun refuses.
func storable(text string) string { return strings.ReplaceAll(text, "\x00", "\uFFFD") }

// dialect is SQLite's, and also cleans the tagged fields. It cannot mask every string, since the
// value of a variable may well be a channel's id or a repository's address.
type dialect struct {
	*sqlitedialect.Dialect
	tables  *schema.Tables
	secrets *secret.Set
}

func newDialect() *dialect {
	d := &dialect{Dialect: sqlitedialect.New()}
	d.tables = schema.NewTables(d)
	return d
}

func (d *dialect) Tables() *schema.Tables { return d.tables }

func (d *dialect) OnTable(table *schema.Table) {
	d.Dialect.OnTable(table)
	for _, field := range table.FieldMap {
		if field.StructField.Tag.Get("store") != "text" {
			continue
		}
		write, read := field.Append, field.Scan
		field.Append = func(gen schema.QueryGen, query []byte, value reflect.Value) []byte {
			return write(gen, query, d.clean(value))
		}
		field.Scan = func(value reflect.Value, column any) error {
			err := read(value, column)
			value.Set(d.clean(value))
			return err
		}
	}
}

func (d *dialect) text(text string) string { return storable(d.secrets.Mask(text)) }

// clean returns a copy, since the caller may still use what it stores.
func (d *dialect) clean(value reflect.Value) reflect.Value {
	switch value := value.Interface().(type) {
	case Content:
		return reflect.ValueOf(value.Masked(d.secrets))
	case notice.Notice:
		return reflect.ValueOf(value.MapText(d.secrets.Mask))
	case Parts:
		parts := slices.Clone(value)
		for i := range parts {
			parts[i].Text = d.secrets.Mask(parts[i].Text)
		}
		return reflect.ValueOf(parts)
	case Fields:
		fields := slices.Clone(value)
		for i, field := range fields {
			fields[i] = Field{Name: d.secrets.Mask(field.Name), Text: d.secrets.Mask(field.Text)}
		}
		return reflect.ValueOf(fields)
	default:
		return reflect.ValueOf(d.text(value.(string)))
	}
}

// Masked returns a copy without the secrets.
func (c Content) Masked(secrets *secret.Set) Content {
	c.Notice, c.Text, c.Footer = c.Notice.MapText(secrets.Mask), secrets.Mask(c.Text), secrets.Mask(c.Footer)
	c.Files, c.Buttons = slices.Clone(c.Files), slices.Clone(c.Buttons)
	for i, file := range c.Files {
		c.Files[i] = File{Name: secrets.Mask(file.Name), Data: []byte(secrets.Mask(string(file.Data)))}
	}
	for i := range c.Buttons {
		c.Buttons[i].Label = secrets.Mask(c.Buttons[i].Label)
	}
	if c.Menu != nil {
		c.Menu = &Menu{Action: c.Menu.Action, Many: c.Menu.Many, Items: slices.Clone(c.Menu.Items)}
		for i, item := range c.Menu.Items {
			c.Menu.Items[i] = MenuItem{Label: secrets.Mask(item.Label), Detail: secrets.Mask(item.Detail)}
		}
	}
	return c
}
