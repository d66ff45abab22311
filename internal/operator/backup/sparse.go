package backup

import (
	"bytes"
	"io"
)

// blockSize is the usual unit of space on a disk.
const blockSize = 4096

var zeroBlock [blockSize]byte

// A sparseCopier leaves out blocks of zeros, which stay holes in a new file.
type sparseCopier struct{ buffer [64 * blockSize]byte }

// copy calls write for each stretch of other blocks among the next size bytes.
func (c *sparseCopier) copy(from io.Reader, size int64, write func(data []byte, offset int64) (int, error)) error {
	for offset := int64(0); offset < size; offset += int64(len(c.buffer)) {
		data := c.buffer[:min(int64(len(c.buffer)), size-offset)]
		if _, err := io.ReadFull(from, data); err != nil {
			return damaged(err)
		}
		for start := 0; start < len(data); {
			end := start
			for end < len(data) && !beginsWithHole(data[end:]) {
				end = min(end+blockSize, len(data))
			}
			if _, err := write(data[start:end], offset+int64(start)); err != nil {
				return err
			}
			start = end + blockSize
		}
	}
	return nil
}

func beginsWithHole(data []byte) bool { return bytes.HasPrefix(data, zeroBlock[:]) }
