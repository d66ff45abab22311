package document

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// maxListed bounds a workbook's shared texts and its styles.
	maxListed = 1_000_000
	maxFormat = 255
)

// A workbook holds what the cells of all sheets refer to.
type workbook struct {
	*archive
	texts []string
	// formats has the number format of each style.
	formats  []format
	from1904 bool
}

// A format says what a cell's number stands for.
type format struct {
	isDate, isTime bool
	// shown is the format's code, if that adds meaning, such as a percentage, a unit or leading zeros.
	shown string
}

func readWorkbook(a *archive) error {
	main, found, err := a.mainPart("xl")
	if err != nil {
		return err
	}
	w := &workbook{archive: a}
	if err := w.readShared(found); err != nil {
		return err
	}
	a.write("[A workbook. Each line is a row: its number, then its filled cells after their columns. Numbers are as stored, " +
		"dates are year-month-day, and a formula's value is the one last saved. Colours and fonts are not shown.]\n")
	hasSheet := false
	err = a.each(main, func(n *node) error {
		switch n.name {
		case "workbookPr":
			w.from1904 = w.from1904 || n.isSet("date1904")
		case "calcPr":
			if n.isSet("fullCalcOnLoad") || n.attr("calcMode") == "manual" {
				a.write("\n[The saved values of formulas may be placeholders or out of date. Work them out from the formulas.]\n")
			}
		case "definedName":
			a.write("[The name ", n.attr("name"), " stands for ", n.content(), "]\n")
		case "sheet":
			hasSheet = true
			a.write("\n# Sheet ", strconv.Quote(n.attr("name")), when(cmp.Or(n.attr("state"), "visible") != "visible", " (hidden)"), "\n")
			return w.readSheet(found.byID[n.attr("r:id")].target)
		}
		return nil
	}, "workbookPr", "calcPr", "definedName", "sheet")
	if err == nil && !hasSheet {
		return errDamaged
	}
	return err
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func (w *workbook) readShared(found links) error {
	custom := map[string]format{}
	visit := func(n *node) error {
		switch n.name {
		case "si":
			w.texts = append(w.texts, richText(n))
		case "numFmts":
			for _, c := range n.children {
				custom[c.attr("numFmtId")] = formatOf(c.attr("formatCode"))
			}
		case "cellXfs":
			for _, style := range n.children {
				if id := cmp.Or(style.attr("numFmtId"), "0"); style.name == "xf" {
					f, isCustom := custom[id]
					if !isCustom {
						f = builtinFormat(id)
					}
					w.formats = append(w.formats, f)
				}
			}
		}
		if len(w.texts)+len(w.formats)+len(custom) > maxListed {
			return errComplex
		}
		return nil
	}
	for _, part := range slices.Concat(found.ofKind["sharedStrings"], found.ofKind["styles"]) {
		if err := w.each(part, visit, "si", "numFmts", "cellXfs"); err != nil {
			return err
		}
	}
	return nil
}

var escapedCharacter = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// richText joins the runs of a text, without their phonetic guides.
func richText(n *node) string {
	runs := []string{n.child("t").content()}
	for _, c := range n.children {
		if c.name == "r" {
			runs = append(runs, c.child("t").content())
		}
	}
	return escapedCharacter.ReplaceAllStringFunc(strings.Join(runs, ""), func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16) // the pattern admits only digits
		return string(rune(code))
	})
}

// builtinFormat knows the formats that a file names only by number, with those of East Asian and Thai editions.
func builtinFormat(id string) format {
	switch n, _ := strconv.Atoi(id); {
	case n == 9, n == 10:
		return format{shown: "0%"}
	case n >= 18 && n <= 21, n == 32, n == 33, n >= 45 && n <= 47, n == 75, n == 76, n >= 78 && n <= 80:
		return format{isTime: true}
	case n >= 14 && n <= 22, n >= 27 && n <= 36, n >= 50 && n <= 58, n >= 71 && n <= 81:
		return format{isDate: true}
	}
	return format{}
}

var (
	formatLiteral = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general`)
	elapsedTime   = regexp.MustCompile(`\[(h+|m+|s+)\]`)
	plainNumber   = regexp.MustCompile(`^(?i:general|@|(#,##)?0(\.0+)?|)$`)
)

func formatOf(code string) format {
	lower := strings.ToLower(code)
	switch fields := formatLiteral.ReplaceAllString(lower, ""); {
	case strings.ContainsAny(fields, "yd"):
		return format{isDate: true}
	case strings.ContainsAny(fields, "hs"), elapsedTime.MatchString(lower):
		return format{isTime: true}
	case strings.Contains(fields, "m"):
		return format{isDate: true}
	case plainNumber.MatchString(code), len(code) > maxFormat:
		return format{}
	}
	first, _, _ := strings.Cut(code, ";")
	return format{shown: first}
}

func (w *workbook) readSheet(part string) error {
	found, err := w.linksOf(part)
	if err != nil {
		return err
	}
	row := 0
	visit := func(n *node) error {
		switch n.name {
		case "row":
			given, _ := strconv.Atoi(n.attr("r")) // a row may leave its number out
			row = cmp.Or(given, row+1)
			return w.readRow(n, strconv.Itoa(row))
		case "col":
			w.write(when(n.isSet("hidden"), "[Columns number "+n.attr("min")+" to "+n.attr("max")+" are hidden.]\n"))
		case "mergeCell":
			w.write("[", n.attr("ref"), " is merged.]\n")
		case "hyperlink":
			w.write("[", n.attr("ref"), " links to ", cmp.Or(found.byID[n.attr("r:id")].target, n.attr("location")), "]\n")
		case "drawing":
			w.write("[The sheet has charts, pictures or shapes, which are not shown.]\n")
		case "comment":
			w.write("[Comment on ", n.attr("ref"), ": ", richText(n.child("text")), "]\n")
		}
		return nil
	}
	for _, part := range append([]string{part}, found.ofKind["comments"]...) {
		if err := w.each(part, visit, "row", "col", "mergeCell", "hyperlink", "drawing", "comment"); err != nil {
			return err
		}
	}
	return nil
}

func (w *workbook) readRow(row *node, number string) error {
	start, column := number+when(row.isSet("hidden"), " (hidden)"), ""
	for _, cell := range row.children {
		if cell.name != "c" || w.text < 0 {
			continue
		}
		if column = cmp.Or(strings.TrimRight(cell.attr("r"), "0123456789"), columnAfter(column)); len(column) > len("XFD") {
			return errDamaged
		}
		value, err := w.valueOf(cell)
		if err != nil {
			return err
		}
		if formula := cell.child("f"); formula.name != "" {
			value = cmp.Or(value, "no saved value") + " (" + formulaOf(formula) + ")"
		}
		if value != "" {
			w.write(start, " | ", column, ": ", value)
			start = ""
		}
	}
	w.write(when(start == "", "\n"))
	return nil
}

func columnAfter(column string) string {
	if column == "" {
		return "A"
	}
	rest, last := column[:len(column)-1], column[len(column)-1]
	if last == 'Z' {
		return columnAfter(rest) + "A"
	}
	return rest + string(rune(last+1))
}

// formulaOf numbers a formula that is stored once for all the cells that it was filled into.
func formulaOf(f *node) string {
	switch text := f.content(); {
	case f.attr("t") != "shared":
		return "=" + text + when(f.attr("ref") != "", ", for "+f.attr("ref"))
	case text == "":
		return "formula " + f.attr("si") + ", shifted to here"
	default:
		return "formula " + f.attr("si") + ": =" + text
	}
}

func (w *workbook) valueOf(cell *node) (string, error) {
	stored := cell.child("v").content()
	switch kind := cell.attr("t"); {
	case kind == "inlineStr":
		return quoted(richText(cell.child("is"))), nil
	case stored == "":
		return when(kind == "str" && cell.has("v"), `""`), nil
	case kind == "s":
		at, err := strconv.Atoi(stored)
		if err != nil || at < 0 || at >= len(w.texts) {
			return "", errDamaged
		}
		return quoted(w.texts[at]), nil
	case kind == "b":
		return cmp.Or(when(stored == "0" || stored == "false", "FALSE"), "TRUE"), nil
	case kind != "" && kind != "n":
		return quoted(stored), nil
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(stored), 64)
	var f format
	if style, _ := strconv.Atoi(cell.attr("s")); style >= 0 && style < len(w.formats) {
		f = w.formats[style]
	}
	const lastDay = 2958465 // 9999-12-31
	switch isDays := number >= 0 && number < lastDay+1; {
	case err != nil:
		return "", errDamaged
	case isDays && (f.isDate || f.isTime):
		return w.moment(number, f), nil
	case f.isDate || f.isTime:
		return stored + " (days)", nil
	case strings.ContainsAny(stored, ".eE"): // Spreadsheets keep 15 digits, and the rest is noise.
		stored = strconv.FormatFloat(number, 'g', 15, 64)
	}
	return stored + when(f.shown != "", " (format "+f.shown+")"), nil
}

// quoted keeps a text from passing for other cells or rows.
func quoted(text string) string {
	if strings.ContainsAny(text, "|\"\n\r\x00") {
		return strconv.Quote(text)
	}
	return text
}

// moment writes a number of days as a date, or as hours, of which there can be more than 24.
func (w *workbook) moment(days float64, f format) string {
	const secondsADay, leapDayThatWasNot, firstModernDay = 86400, 60, 10_000
	seconds := int64(math.Round(days * secondsADay))
	// Only a time of day may be shown of a whole date.
	if f.isTime && days < firstModernDay {
		return strconv.FormatInt(seconds/3600, 10) + time.Unix(seconds, 0).UTC().Format(":04:05")
	}
	start := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if w.from1904 {
		start = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days < leapDayThatWasNot { // Excel counts a 29 February 1900.
		start = start.AddDate(0, 0, 1)
	}
	return strings.TrimSuffix(time.Unix(start.Unix()+seconds, 0).UTC().Format(time.DateTime), " 00:00:00")
}
