package document

import (
	"cmp"
	"strings"
)

// An openText writes an OpenDocument text.
type openText struct {
	prose
	// looks has the styles that change what a text means.
	looks map[string]string
	// inParagraph tells text from the spaces between elements.
	inParagraph bool
}

func readOpenText(a *archive) error {
	if err := a.each("META-INF/manifest.xml", func(*node) error { return errEncrypted }, "encryption-data"); err != nil {
		return err
	}
	a.write("[An OpenDocument text, without its headers and footers. Tracked changes are listed first, and marked where they stand.", proseLegend)
	o := &openText{prose: prose{archive: a}, looks: map[string]string{}}
	return a.each("content.xml", func(n *node) error {
		if n.name == "spreadsheet" || n.name == "presentation" {
			return errDamaged
		}
		o.element(n)
		return nil
	}, "style", "p", "h", "list-item", "table-row", "changed-region", "frame", "spreadsheet", "presentation")
}

func (o *openText) within(n *node, before, after string) {
	o.write(before)
	for _, c := range n.children {
		o.element(c)
	}
	o.write(after)
}

func (o *openText) element(n *node) {
	switch n.name {
	case "":
		o.write(when(o.inParagraph, n.text))
	case "style":
		o.looks[n.attr("name")] = textLook(n.child("text-properties"))
	case "p", "h", "span":
		look, was := o.looks[n.attr("style-name")], o.inParagraph
		o.inParagraph = true
		o.within(n, when(n.name == "h", headingStart(n.attr("outline-level")))+when(look != "", "["+look+": "), when(look != "", "]"))
		o.write(when(n.name != "span", o.lineEnd()))
		o.inParagraph = was
	case "s", "tab":
		o.write(" ")
	case "line-break":
		o.write(o.lineEnd())
	case "a":
		o.within(n, "", " <"+n.attr("href")+">")
	case "list-item":
		o.within(n, "- ", "")
	case "table-row":
		o.within(n, "", o.lineEnd())
	case "table-cell", "covered-table-cell":
		o.cells++
		o.within(n, "", "| "+when(n.attr("number-columns-repeated") != "", "[that cell "+n.attr("number-columns-repeated")+" times] "))
		o.cells--
	case "changed-region":
		o.within(n, "change "+n.attr("id")+": ", "\n")
	case "insertion", "deletion", "format-change", "note", "annotation":
		o.cells++
		o.within(n, "["+n.name+": ", "]")
		o.cells--
	case "creator", "note-citation":
		o.write("(", n.content(), ") ")
	case "change", "change-start", "change-end":
		o.write("[", n.name, " ", n.attr("change-id"), "]")
	case "image", "object", "object-ole":
		o.write("[picture or embedded file, not shown]")
	case "date":
		o.write(when(o.inParagraph, n.content()+" "))
	default:
		o.within(n, "", "")
	}
}

func textLook(properties *node) string {
	switch position := properties.attr("text-position"); {
	case properties.attr("display") == "none":
		return "hidden"
	case cmp.Or(properties.attr("text-line-through-style"), "none") != "none":
		return "struck out"
	case strings.HasPrefix(position, "sub"), strings.HasPrefix(position, "-"):
		return "subscript"
	case position != "" && !strings.HasPrefix(position, "0"):
		return "superscript"
	}
	return ""
}
