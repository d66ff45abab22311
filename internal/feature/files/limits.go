package files

// The limits of a message's attachments, for a surface that can refuse them before they are sent.
const (
	MaxAttachments = maxAttachments
	MaxFileBytes   = maxFileBytes
)
