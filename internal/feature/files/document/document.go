// Package document turns an upload into files that an agent without a shell can read. It works in
// memory, on hostile input: its time and memory are bounded by the limits below, and it opens no file or link.
package document

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"

	"github.com/disclaw/disclaw/internal/textfile"
)

// The limits hold for an upload with all that is in it.
const (
	maxUnpacked = 50 << 20
	maxText     = 20 << 20
	maxFiles    = 200
	// maxEntries also counts folders, and the parts of an Office file.
	maxEntries = 5000
	// maxLine keeps a line small enough to be read in one go.
	maxLine = 8000
)

// A Refusal ends a sentence that begins with "because", and gives the fix.
type Refusal string

func (r Refusal) Error() string { return string(r) }

const (
	errUnpacked  = Refusal("it unpacks to more than 50 MB. Send the part that matters.")
	errText      = Refusal("it has more than 20 MB of text. Send the part that matters.")
	errFiles     = Refusal("it holds more than 200 files. Send those that matter.")
	errEntries   = Refusal("it has more than 5,000 entries. Send the part that matters.")
	errNested    = Refusal("it is a zip in a zip. Send it by itself.")
	errDamaged   = Refusal("it is damaged, or is not what its name says. Save it again, or send a PDF or a CSV.")
	errEncrypted = Refusal("it has a password. Send a copy without one.")
	errLocked    = Refusal("it has a password, or is in an older format than its name says. Save it again without a password.")
	errMethod    = Refusal("it is compressed in an unusual way. Zip it again with Deflate, the usual method.")
	errUnknown   = Refusal("it is not plain text, or is UTF-16 without a byte order mark. Send UTF-8 text, a PDF, a picture, .xlsx, .docx, .pptx, .odt or a zip of those.")
	saveAsUTF8   = ". Save it as UTF-8 (in Excel, as CSV UTF-8 or .xlsx) and send it again."
)

// A File is one that the agent can read, or else has the reason why not.
type File struct {
	// Name is the path in a zip, as its maker wrote it. It is empty for the upload itself.
	Name string
	Data []byte
	// IsText is set for UTF-8, and Converted if Data is not what was sent.
	IsText, Converted bool
	Err               error
}

// readers write the text of an Office file, by its extension.
var readers = map[string]func(*archive) error{
	".xlsx": readWorkbook, ".xlsm": readWorkbook, ".docx": readWord, ".docm": readWord, ".pptx": readSlides, ".odt": readOpenText,
}

// instead says what to send for the formats that are not read.
var instead = map[string]string{
	".xls": ".xlsx", ".xlsb": ".xlsx", ".ods": ".xlsx", ".numbers": ".xlsx",
	".doc": ".docx or PDF", ".rtf": ".docx or PDF", ".pages": ".docx or PDF", ".epub": "PDF", ".msg": "PDF",
	".ppt": ".pptx or PDF", ".odp": ".pptx or PDF", ".key": ".pptx or PDF", ".heic": "JPEG", ".tif": "PNG", ".tiff": "PNG", ".bmp": "PNG",
	".7z": ".zip", ".rar": ".zip", ".tar": ".zip", ".gz": ".zip", ".tgz": ".zip", ".xz": ".zip", ".bz2": ".zip",
}

// A budget is what is left of the limits.
type budget struct{ unpacked, text int }

// Read returns the files in a zip, or else the one file that an upload is.
func Read(name string, data []byte) []File {
	b := &budget{unpacked: maxUnpacked, text: maxText}
	if !strings.EqualFold(path.Ext(name), ".zip") {
		return []File{b.convert(name, data)}
	}
	files, err := b.unzip(data)
	if err != nil {
		return []File{{Err: refusalFor(err)}}
	}
	return files
}

// refusalFor hides the words of a parser, which may quote the file.
func refusalFor(err error) error {
	if refusal, is := errors.AsType[Refusal](err); is {
		return refusal
	}
	return errDamaged
}

func (b *budget) convert(name string, data []byte) File {
	extension := strings.ToLower(path.Ext(name))
	if read := readers[extension]; read != nil {
		a, err := b.open(data)
		if err == nil {
			err = read(a)
		}
		if b.text < 0 {
			err = errText
		}
		if err != nil {
			return File{Err: refusalFor(err)}
		}
		return textFile(a.out.String(), nil)
	}
	switch http.DetectContentType(data) {
	case "application/pdf", "image/png", "image/jpeg", "image/gif", "image/webp":
		return File{Data: data}
	}
	switch text, err := textfile.ToUTF8(data); {
	case err == nil:
		file := textFile(text, data)
		// Some programs export text as .xls or .doc, and the agent would refuse it by that name.
		file.Converted = file.Converted || instead[extension] != ""
		return file
	case extension == ".zip":
		return File{Err: errNested}
	case instead[extension] != "":
		return File{Err: Refusal(fmt.Sprintf("this agent cannot read %s files. Save it as %s and send that.", extension, instead[extension]))}
	case errors.Is(err, textfile.ErrNotUTF8):
		return File{Err: Refusal("it " + err.Error() + saveAsUTF8)}
	}
	return File{Err: errUnknown}
}

// Continued ends a line that was too long, and goes on in the next.
const Continued = "↩"

// textFile breaks the long lines of a text.
func textFile(text string, sent []byte) File {
	var out bytes.Buffer
	for line := range strings.Lines(text) {
		for len(line) > maxLine {
			start := strings.ToValidUTF8(line[:maxLine-1], "")
			out.WriteString(start + Continued + "\n")
			line = line[len(start):]
		}
		out.WriteString(line)
	}
	data := out.Bytes()
	return File{Data: data, IsText: true, Converted: sent == nil || !bytes.Equal(data, bytes.TrimPrefix(sent, []byte("\ufeff")))}
}

// unzip checks the sizes that a zip declares before it unpacks anything. The zip package holds each entry to its size.
func (b *budget) unzip(data []byte) (files []File, err error) {
	a, err := b.open(data)
	if err != nil {
		return nil, err
	}
	var entries []*zip.File
	for _, entry := range a.zip.File {
		if entry.Mode().IsDir() || strings.HasPrefix(entry.Name, "__MACOSX/") || path.Base(entry.Name) == ".DS_Store" {
			continue
		}
		if entries = append(entries, entry); len(entries) > maxFiles {
			return nil, errFiles
		}
		if err := b.admit(entry); err != nil {
			return nil, err
		}
	}
	if len(entries) == 0 {
		return nil, Refusal("it holds no file. Zip the files again.")
	}
	for _, entry := range entries {
		var file File
		if content, err := unpack(entry); err != nil {
			file.Err = refusalFor(err)
		} else {
			file = b.convert(entry.Name, content)
		}
		file.Name = strings.ToValidUTF8(entry.Name, "\uFFFD")
		if file.Name == "" {
			file.Name = "file"
		}
		files = append(files, file)
	}
	return files, nil
}

func unpack(entry *zip.File) ([]byte, error) {
	if !entry.Mode().IsRegular() {
		return nil, Refusal("it is a link or a device. Send the file itself.")
	}
	content, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

// admit charges an entry to the budget. An empty one costs something too, so that it cannot be opened without end.
func (b *budget) admit(entry *zip.File) error {
	const encryptedFlag, leastCost = 1, 1024
	switch size := max(entry.UncompressedSize64, leastCost); {
	case entry.Flags&encryptedFlag != 0:
		return errEncrypted
	case entry.Method != zip.Store && entry.Method != zip.Deflate:
		return errMethod
	case size > uint64(b.unpacked):
		return errUnpacked
	default:
		b.unpacked -= int(size)
		return nil
	}
}
