package document

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
)

// The limits of the XML in an Office file. They bound what is in memory at once.
const (
	maxDepth = 200
	maxToken = 1 << 20
	// maxNodes counts the elements, attributes and texts of one row, paragraph or table.
	maxNodes = 500_000
	// maxLinks counts those of one part. Each holds a copy of the part's folder, which maxPartName bounds.
	maxLinks    = 200_000
	maxPartName = 255

	errComplex = Refusal("a part of it is too large or too deeply nested. Send a PDF or a CSV.")
)

// An archive is a zip, and the text that has been made of its parts.
type archive struct {
	*budget
	zip   *zip.Reader
	parts map[string]*zip.File
	out   strings.Builder
}

func (b *budget) open(data []byte) (*archive, error) {
	// Office keeps an encrypted file in the container of its old formats.
	if bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")) {
		return nil, errLocked
	}
	reader, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	if len(reader.File) > maxEntries {
		return nil, errEntries
	}
	a := &archive{budget: b, zip: reader, parts: map[string]*zip.File{}}
	for _, entry := range reader.File {
		if len(entry.Name) <= maxPartName {
			a.parts[strings.ToLower(strings.ReplaceAll(entry.Name, `\`, "/"))] = entry
		}
	}
	return a, nil
}

// write drops what is past the limit, for which the whole file is then refused.
func (a *archive) write(texts ...string) {
	for _, text := range texts {
		if a.text -= len(text); a.text >= 0 {
			a.out.WriteString(text)
		}
	}
}

// A node is an element, or a text if it has no name. Names have no namespace.
type node struct {
	name, text string
	attributes []xml.Attr
	children   []*node
}

// attr finds a link to another part under "r:id".
func (n *node) attr(name string) string {
	local, isLink := strings.CutPrefix(name, "r:")
	for _, a := range n.attributes {
		if a.Name.Local == local && isLink == strings.HasSuffix(a.Name.Space, "/relationships") {
			return a.Value
		}
	}
	return ""
}

func (n *node) isSet(attribute string) bool {
	return n.attr(attribute) == "1" || n.attr(attribute) == "true"
}

// child returns a node without a name if there is none.
func (n *node) child(name string) *node {
	for _, c := range n.children {
		if c.name == name {
			return c
		}
	}
	return &node{}
}

func (n *node) has(name string) bool { return n.child(name).name != "" }

// content is the text directly in an element.
func (n *node) content() string {
	var text strings.Builder
	for _, c := range n.children {
		text.WriteString(c.text)
	}
	return text.String()
}

// each calls visit with every outermost element of a part that has one of the names.
func (a *archive) each(part string, visit func(*node) error, names ...string) error {
	entry := a.parts[strings.ToLower(part)]
	if entry == nil {
		return errDamaged
	}
	if err := a.admit(entry); err != nil {
		return err
	}
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	limited := &io.LimitedReader{R: content}
	decoder := xml.NewDecoder(limited)
	var open []*node
	for depth, nodes := 0, 0; a.text >= 0; {
		limited.N = maxToken
		token, err := decoder.Token()
		switch {
		case limited.N == 0, depth > maxDepth, nodes > maxNodes:
			return errComplex
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		adopt := func(n *node) {
			if nodes += 1 + len(n.attributes); len(open) > 0 {
				open[len(open)-1].children = append(open[len(open)-1].children, n)
			}
		}
		switch token := token.(type) {
		case xml.StartElement:
			if depth++; len(open) > 0 || slices.Contains(names, token.Name.Local) {
				n := &node{name: token.Name.Local, attributes: token.Attr}
				adopt(n)
				open = append(open, n)
			}
		case xml.CharData:
			if len(open) > 0 {
				adopt(&node{text: string(token)})
			}
		case xml.EndElement:
			if depth--; len(open) == 1 {
				if nodes, err = 0, visit(open[0]); err != nil {
					return err
				}
			}
			open = open[:max(0, len(open)-1)]
		}
	}
	return errText
}

// A link leads from one part to another, or to a web address.
type link struct{ kind, target string }

// links are a part's, by their ids, and ofKind has the targets of each kind in order.
type links struct {
	byID   map[string]link
	ofKind map[string][]string
}

func (a *archive) linksOf(part string) (links, error) {
	folder, base := path.Split(part)
	found, list := links{map[string]link{}, map[string][]string{}}, folder+"_rels/"+base+".rels"
	if a.parts[strings.ToLower(list)] == nil {
		return found, nil
	}
	count := 0
	return found, a.each(list, func(n *node) error {
		if count++; count > maxLinks {
			return errComplex
		}
		l := link{kind: path.Base(n.attr("Type")), target: n.attr("Target")}
		if absolute, is := strings.CutPrefix(l.target, "/"); is {
			l.target = absolute
		} else if n.attr("TargetMode") != "External" {
			l.target = path.Join(folder, l.target)
		}
		found.byID[n.attr("Id")], found.ofKind[l.kind] = l, append(found.ofKind[l.kind], l.target)
		return nil
	}, "Relationship")
}

// mainPart returns the part that an Office file begins with, which must be in a folder, and its links.
func (a *archive) mainPart(folder string) (string, links, error) {
	root, err := a.linksOf("")
	if err != nil {
		return "", root, err
	}
	parts := root.ofKind["officeDocument"]
	if len(parts) != 1 || path.Dir(parts[0]) != folder || path.Ext(parts[0]) != ".xml" {
		return "", root, errDamaged
	}
	found, err := a.linksOf(parts[0])
	return parts[0], found, err
}
