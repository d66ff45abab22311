package document

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const proseLegend = " Cells of a table end with |. Layout, colours and automatic numbers of lists and headings are not shown.]\n\n"

// A prose writes the paragraphs and tables of one part of a Word or PowerPoint file, which name them alike.
type prose struct {
	*archive
	links links
	// cells counts the table cells that are open. Their paragraphs stay on the row's line.
	cells int
}

func readWord(a *archive) error {
	main, found, err := a.mainPart("word")
	if err != nil {
		return err
	}
	a.write("[A Word document. Tracked changes are marked where they stand.", proseLegend)
	err = a.readProse(main)
	for _, kind := range []string{"footnotes", "endnotes", "comments", "header", "footer"} {
		for _, part := range found.ofKind[kind] {
			a.write("\n[", kind, "]\n")
			err = cmp.Or(err, a.readProse(part))
		}
	}
	return err
}

func readSlides(a *archive) error {
	main, found, err := a.mainPart("ppt")
	if err != nil {
		return err
	}
	a.write("[A presentation.", proseLegend)
	count := 0
	return a.each(main, func(n *node) error {
		if n.attr("r:id") == "" { // a section lists its slides again
			return nil
		}
		count++
		a.write("\n# Slide ", strconv.Itoa(count), "\n")
		slide := found.byID[n.attr("r:id")].target
		ofSlide, err := a.linksOf(slide)
		err = cmp.Or(err, a.readProse(slide))
		for _, notes := range ofSlide.ofKind["notesSlide"] {
			a.write("[Speaker's notes]\n")
			err = cmp.Or(err, a.readProse(notes))
		}
		a.write(when(len(ofSlide.ofKind["comments"]) > 0, "[The slide has comments, which are not shown.]\n"))
		return err
	}, "sldId")
}

func (a *archive) readProse(part string) error {
	found, err := a.linksOf(part)
	if err != nil {
		return err
	}
	p := &prose{archive: a, links: found}
	return a.each(part, func(n *node) error { p.element(n); return nil }, "p", "tr", "sld", "footnote", "endnote", "comment", "altChunk", "ins", "del", "Fallback")
}

func (p *prose) within(n *node, before, after string) {
	p.write(before)
	for _, c := range n.children {
		p.element(c)
	}
	p.write(after)
}

func (p *prose) lineEnd() string { return cmp.Or(when(p.cells > 0, " "), "\n") }

func (p *prose) element(n *node) {
	if p.text < 0 {
		return
	}
	switch n.name {
	case "t", "delText":
		p.write(n.content())
	case "tab", "ptab":
		p.write("\t")
	case "br", "cr":
		p.write(p.lineEnd())
	case "noBreakHyphen":
		p.write("-")
	case "sym":
		p.write("[symbol ", n.attr("char"), " of ", n.attr("font"), "]")
	case "checkBox":
		p.write(cmp.Or(when(isOn(n.child("checked")) || !n.has("checked") && isOn(n.child("default")), "☒"), "☐"))
	case "p":
		p.within(n, paragraphStart(n.child("pPr")), p.lineEnd())
	case "r":
		look := runLook(n.child("rPr"))
		p.within(n, when(look != "", "["+look+": "), when(look != "", "]"))
	case "tr":
		changes := n.child("trPr")
		skipped := spanned(changes.child("gridBefore").attr("val"), 0)
		p.within(n, when(changes.has("del"), "[deleted row] ")+when(changes.has("ins"), "[inserted row] ")+skipped, p.lineEnd())
	case "tc":
		p.cells++
		p.within(n, "", "| "+spanned(n.child("tcPr").child("gridSpan").attr("val"), 1))
		p.cells--
	case "ins", "moveTo":
		p.within(n, "[inserted by "+n.attr("author")+": ", "]")
	case "del", "moveFrom":
		p.within(n, "[deleted by "+n.attr("author")+": ", "]")
	case "hyperlink":
		target := p.links.byID[n.attr("r:id")].target
		p.within(n, "", when(target != "", " <"+target+">"))
	case "footnoteReference", "endnoteReference", "commentReference":
		p.write("[", strings.TrimSuffix(n.name, "Reference"), " ", n.attr("id"), "]")
	case "footnote", "endnote", "comment":
		if n.attr("type") == "" || n.attr("type") == "normal" { // the others are separating lines
			p.within(n, n.name+" "+n.attr("id")+when(n.attr("author") != "", " by "+n.attr("author"))+": ", "")
		}
	case "fld":
		if n.attr("type") != "slidenum" {
			p.within(n, "", "")
		}
	case "sld":
		p.within(n, when(n.attr("show") == "0", "[hidden]\n"), "")
	case "oMath":
		p.within(n, "[equation, whose fractions and powers are lost: ", "]")
	case "blip", "imagedata":
		p.write("[picture, not shown]")
	case "chart", "relIds", "OLEObject", "oleObj", "altChunk":
		p.write("[chart, diagram or embedded file, not shown]")
	case "pPr", "rPr", "trPr", "tcPr", "sdtPr", "Fallback": // A fallback repeats its neighbour for older programs.
	default:
		p.within(n, "", "")
	}
}

// spanned writes an empty cell for each column of a count but those that are written already.
func spanned(count string, written int) string {
	const maxColumns = 1024
	n, _ := strconv.Atoi(count) // none means that nothing is spanned
	return strings.Repeat("| ", min(max(n, written), maxColumns)-written)
}

func paragraphStart(properties *node) string {
	if level, is := strings.CutPrefix(properties.child("pStyle").attr("val"), "Heading"); is {
		return headingStart(level)
	}
	return when(properties.has("numPr") || strings.HasPrefix(properties.child("pStyle").attr("val"), "List"), "- ")
}

func headingStart(level string) string {
	n, _ := strconv.Atoi(level) // any other counts as the first
	return strings.Repeat("#", min(max(n, 1), 6)) + " "
}

func isOn(property *node) bool {
	return property.name != "" && !slices.Contains([]string{"0", "false", "off"}, property.attr("val"))
}

// runLook names a look that changes what a text means.
func runLook(properties *node) string {
	baseline, _ := strconv.Atoi(properties.attr("baseline")) // PowerPoint's
	switch position := properties.child("vertAlign").attr("val"); {
	case isOn(properties.child("vanish")):
		return "hidden"
	case isOn(properties.child("strike")), isOn(properties.child("dstrike")), cmp.Or(properties.attr("strike"), "noStrike") != "noStrike":
		return "struck out"
	case position == "superscript", baseline > 0:
		return "superscript"
	case position == "subscript", baseline < 0:
		return "subscript"
	}
	return ""
}
