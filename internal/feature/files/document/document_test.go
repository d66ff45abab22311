package document

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// zipOf takes names and contents in turn.
func zipOf(entries ...string) string { return zipWith(func(*zip.FileHeader) {}, entries...) }

func zipWith(change func(*zip.FileHeader), entries ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for i := 0; i < len(entries); i += 2 {
		header := &zip.FileHeader{Name: entries[i], Method: zip.Deflate}
		change(header)
		entry, _ := w.CreateHeader(header)
		_, _ = entry.Write([]byte(entries[i+1]))
	}
	_ = w.Close()
	return out.String()
}

// rels takes kinds and targets in turn. A target is also its id.
func rels(links ...string) (list string) {
	for i := 0; i < len(links); i += 2 {
		list += fmt.Sprintf(`<Relationship Id=%q Type="x/%s" Target=%[1]q/>`, links[i+1], links[i])
	}
	return "<Relationships>" + list + "</Relationships>"
}

const linkSpace = ` xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"`

func workbookOf(properties, rows, text string) string {
	return zipOf("_rels/.rels", rels("officeDocument", "xl/workbook.xml"),
		"xl/_rels/workbook.xml.rels", rels("worksheet", "1.xml", "worksheet", "/xl/2.xml", "styles", "styles.xml", "sharedStrings", "texts.xml"),
		"xl/workbook.xml", `<workbook`+linkSpace+`>`+properties+`<sheet name="Q1" r:id="1.xml"/><sheet name="Old" state="hidden" r:id="/xl/2.xml"/></workbook>`,
		"xl/styles.xml", `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[$-407]dd/mm/yy\ hh:mm"/><numFmt numFmtId="165" formatCode="0.0 &quot;days&quot;;[Red]0"/></numFmts>
			<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="46"/><xf numFmtId="9"/><xf numFmtId="165"/></cellXfs></styleSheet>`,
		"xl/texts.xml", `<sst><si><r><t>Cr</t></r><r><t>`+text+`</t></r><rPh><t>guide</t></rPh></si></sst>`,
		"xl/1.xml", "<worksheet><sheetData>"+rows+"</sheetData></worksheet>",
		"xl/2.xml", `<worksheet><row><c t="inlineStr"><is><t>a|b_x000A_c</t></is></c><c t="b"><v>0</v></c></row></worksheet>`)
}

func wordOf(body string) string {
	return zipOf("_rels/.rels", rels("officeDocument", "word/document.xml"), "word/_rels/document.xml.rels", rels("footnotes", "notes.xml"),
		"word/document.xml", "<document><body>"+body+"</body></document>",
		"word/notes.xml", `<footnotes><footnote id="0" type="separator"/><footnote id="1"><p><r><t>Net.</t></r></p></footnote></footnotes>`)
}

// textOf leaves out the first line, which explains the others.
func textOf(t *testing.T, name, data string) string {
	t.Helper()
	files := Read(name, []byte(data))
	require.Len(t, files, 1)
	require.NoError(t, files[0].Err)
	_, text, _ := strings.Cut(string(files[0].Data), "\n")
	return strings.TrimSpace(text)
}

func TestAWorkbookKeepsItsMeaning(t *testing.T) {
	rows := `<row r="2"><c r="A2" t="s"><v>0</v></c><c r="C2" s="1"><v>45323</v></c><c s="2"><v>45323.5625</v></c><c s="3"><v>1.5</v></c></row>
		<row r="3"><c r="A3" s="1"/></row>
		<row r="7" hidden="1"><c r="Z7" s="4"><v>0.30000000000000004</v></c><c s="5"><v>2</v></c><c><v>12345678901234567</v></c></row>
		<row><c><f t="shared" si="0" ref="A8:B8">Z7*2</f><v>0.6</v></c><c><f t="shared" si="0"/><v>4</v></c><c><f>SUM(A8:B8)</f><v/></c><c t="e"><f>1/0</f><v>#DIV/0!</v></c></row>`
	assert.Equal(t, `# Sheet "Q1"
2 | A: Crème | C: 2024-02-01 | D: 2024-02-01 13:30:00 | E: 36:00:00
7 (hidden) | Z: 0.3 (format 0%) | AA: 2 (format 0.0 "days") | AB: 12345678901234567
8 | A: 0.6 (formula 0: =Z7*2) | B: 4 (formula 0, shifted to here) | C: no saved value (=SUM(A8:B8)) | D: #DIV/0! (=1/0)

# Sheet "Old" (hidden)
1 | A: "a|b\nc" | B: FALSE`, textOf(t, "Q1.XLSX", workbookOf("", rows, "ème")))
	assert.Contains(t, textOf(t, "mac.xlsx", workbookOf(`<workbookPr date1904="1"/>`, rows, "")), "C: 2028-02-02")
}

func TestTrackedChangesTablesAndNotesAreMarked(t *testing.T) {
	assert.Equal(t, "## Terms\nPay [deleted by Ana: 30][inserted by Bo: 45] per m[superscript: 2][footnote 1]\n| a b | \n\n[footnotes]\nfootnote 1: Net.", textOf(t, "a.docx", wordOf(
		`<p><pPr><pStyle val="Heading2"/><tabs><tab/></tabs></pPr><r><t>Terms</t></r></p>
		<p><r><t>Pay </t></r><del author="Ana"><r><delText>30</delText></r></del><ins author="Bo"><r><t>45</t></r></ins><r><t> per m</t></r>
		<r><rPr><vertAlign val="superscript"/></rPr><t>2</t></r><r><footnoteReference id="1"/><Fallback><t>twice</t></Fallback></r></p>
		<tbl><tr><tc/><tc><p><r><t>a</t></r></p><p><r><t>b</t></r></p></tc></tr></tbl>`)))

	assert.Equal(t, "change c1: [deletion: (Ana) 30 ]\nPay [change c1]45 days", textOf(t, "a.odt", zipOf("META-INF/manifest.xml", "<manifest/>", "content.xml",
		`<text><changed-region id="c1"><deletion><change-info><creator>Ana</creator></change-info><p>30</p></deletion></changed-region>
		<p>Pay <change change-id="c1"/><span>45</span><s/>days</p></text>`)))
}

func TestSlidesComeInTheirOrder(t *testing.T) {
	assert.Equal(t, "# Slide 1\nFirst\n[Speaker's notes]\nSmile\n\n# Slide 2\n[hidden]\nLast", textOf(t, "a.pptx", zipOf(
		"_rels/.rels", rels("officeDocument", "ppt/p.xml"), "ppt/_rels/p.xml.rels", rels("slide", "1.xml", "slide", "2.xml"),
		"ppt/p.xml", `<presentation`+linkSpace+`><sldId id="256" r:id="2.xml"/><sldId id="257" r:id="1.xml"/></presentation>`,
		"ppt/1.xml", `<sld show="0"><p><r><t>Last</t></r></p></sld>`, "ppt/2.xml", `<sld><p><r><t>First</t></r></p></sld>`,
		"ppt/_rels/2.xml.rels", rels("notesSlide", "n.xml"), "ppt/n.xml", `<notes><p><r><t>Smile</t></r></p></notes>`)))
}

func TestTextIsConvertedOnlyIfItMustBe(t *testing.T) {
	for data, want := range map[string]File{
		"é;1\r\n":                 {Data: []byte("é;1\r\n"), IsText: true},
		"\ufeffé":                 {Data: []byte("é"), IsText: true},
		"\xff\xfe\xe9\x00":        {Data: []byte("é"), IsText: true, Converted: true},
		"%PDF-1.7\xff":            {Data: []byte("%PDF-1.7\xff")},
		strings.Repeat("é", 4001): {Data: []byte(strings.Repeat("é", 3999) + "↩\néé"), IsText: true, Converted: true},
	} {
		assert.Equal(t, []File{want}, Read("a.csv", []byte(data)))
	}
}

func TestWhatCannotBeReadSaysWhy(t *testing.T) {
	many := func(count int, name string) (entries []string) {
		for i := range count {
			entries = append(entries, fmt.Sprintf(name, i), "")
		}
		return entries
	}
	const oldOffice = "\xd0\xcf\x11\xe0\x00"
	large := strings.Repeat("x", 900<<10)
	for i, c := range []struct{ name, data, want string }{
		{"a.csv", "cr\xe8me", "Windows-1252). Save it as UTF-8"},
		{"a.csv", "a\x00b\x00", "UTF-16 without a byte order mark"},
		{"a.xls", oldOffice, "Save it as .xlsx"},
		{"a.doc", oldOffice, "Save it as .docx or PDF"},
		{"a.xlsx", oldOffice, "password"},
		{"a.odt", zipOf("META-INF/manifest.xml", "<m><encryption-data/></m>"), "password"},
		{"a.zip", zipWith(func(h *zip.FileHeader) { h.Flags = 1 }, "a", "b"), "password"},
		{"a.zip", zipWith(func(h *zip.FileHeader) { h.SetMode(fs.ModeSymlink) }, "a", "../b"), "is a link"},
		{"a.docx", wordOf("")[:200], "damaged"},
		{"a.docx", workbookOf("", "", ""), "not what its name says"},
		{"a.xlsx", workbookOf("", "<row><c>", ""), "damaged"},
		{"a.xlsx", workbookOf("", `<row><c t="s"><v>1</v></c></row>`, ""), "damaged"},
		{"a.xlsx", zipOf("_rels/.rels", rels("officeDocument", "xl/w.xml"), "xl/w.xml", ""), "damaged"},
		{"a.docx", wordOf("<p><t>&entity;</t></p>"), "damaged"},
		{"a.docx", wordOf(strings.Repeat("<p>", 300)), "too deeply nested"},
		{"a.docx", wordOf("<p" + strings.Repeat(` a=""`, 300_000) + "/>"), "too large"},
		{"a.xlsx", workbookOf("", "<row>"+strings.Repeat(`<c t="s"><v>0</v></c>`, 5000)+"</row>", large), "20 MB of text"},
		{"a.docx", zipOf("_rels/.rels", strings.Repeat("<Relationship/>", maxLinks+1)), "too large"},
		{"a.docx", zipOf("_rels/.rels", rels("officeDocument", "word/d.xml"), "word/d.xml", "<d/>",
			"word/_rels/d.xml.rels", rels("header", large[:60_000]+"/h.xml"), "word/"+large[:60_000]+"/h.xml", "<h/>"), "damaged"},
		{"a.zip", zipOf("zeros", string(make([]byte, maxUnpacked+1))), "more than 50 MB"},
		{"a.zip", zipOf(many(201, "%d")...), "200 files"},
		{"a.zip", zipOf(many(5001, "%d/")...), "5,000 entries"},
		{"a.zip", zipOf("b.zip", zipOf("c", "d")), "zip in a zip"},
		{"a.zip", zipOf("folder/", ""), "holds no file"},
	} {
		files := Read(c.name, []byte(c.data))
		require.Len(t, files, 1, i)
		assert.ErrorContains(t, files[0].Err, c.want, i)
		assert.Empty(t, files[0].Data, i)
	}
}
