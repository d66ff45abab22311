package wire

// Temp is the container's folder for temporary files.
const Temp = "/tmp"

// FindPrograms asks which of some programs are in none of the folders of Path. The answer is a list of names.
type FindPrograms struct {
	Path  string
	Names []string
}

// ReadTemp asks for a file, by its name relative to Temp. The answer is a TempFile.
type ReadTemp struct {
	Name  string
	Limit int64
}

// A TempFile is followed by Size bytes, unless Failure is set.
type TempFile struct {
	Failure Failure
	Size    int64
}

// A Failure is why the guest sends no file.
type Failure string

// The guest's failures to read a file.
const (
	NoSuchFile Failure = "no such file"
	NotAFile   Failure = "not an ordinary file"
	TooLarge   Failure = "too large"
	Unreadable Failure = "unreadable"
)
