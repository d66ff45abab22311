package tokens

import (
	"archive/zip"
	_ "embed"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v2"
)

// languages holds the definitions of some of chroma's lexers, and TestLanguages writes it. Importing
// chroma's own package of lexers would read all of them at the start of every command.
//
//go:embed languages.zip
var languages string

// maxNameBytes is the longest name of a file or a language that is looked up.
const maxNameBytes = 255

// registry is read on first use, and each lexer compiles its patterns on its own first use.
var registry = sync.OnceValue(func() *chroma.LexerRegistry {
	lexers := chroma.NewLexerRegistry()
	archive, err := zip.NewReader(strings.NewReader(languages), int64(len(languages)))
	if err != nil {
		panic(err) // it is part of the program
	}
	names, _ := fs.Glob(archive, "*.xml") // only a bad pattern fails
	for _, name := range names {
		lexers.Register(chroma.MustNewXMLLexer(archive, name))
	}
	return lexers
})

func lexerOfFile(name string) chroma.Lexer {
	if name = path.Base(name); len(name) > maxNameBytes {
		return nil
	}
	return registry().Match(name)
}

func lexerOfLanguage(language string) chroma.Lexer {
	if language == "" || len(language) > maxNameBytes {
		return nil
	}
	return registry().Get(language)
}
