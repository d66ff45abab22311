package store

import (
	"fmt"
	"slices"
)

const removePosts = "UPDATE posts SET content = ?, revision = revision + 1, key = 'removed:' || id WHERE "

// pausePost names the post of Ending.Pause.
func pausePost(message Message, content Content) Post {
	return Post{Key: fmt.Sprint("paused:", message.ID), ChannelID: message.ChannelID, MessageID: message.ID, Content: content}
}

// endPause removes that post, if there is one, and moves its receipt to the last of parts, if there are any.
func endPause(tx *transaction, message Message, parts []Content) []Content {
	var posts []Post
	if tx.scan(&posts, "SELECT * FROM posts WHERE key = ?", pausePost(message, Content{}).Key); len(posts) == 0 {
		return parts
	}
	tx.exec(removePosts+"id = ?", Content{Removed: true}, posts[0].ID)
	if parts = slices.Clone(parts); len(parts) > 0 {
		last, pause := &parts[len(parts)-1], posts[0].Content
		last.Footer, last.Buttons = pause.Footer, slices.Concat(last.Buttons, pause.Buttons)
	}
	return parts
}
