package workspace

import "golang.org/x/sys/windows"

// errImpossibleName is the answer to a name that no file can have, such as one with a "*".
const errImpossibleName = windows.ERROR_INVALID_NAME
