package client

import (
	"cmp"
	"path"

	"github.com/bwmarrin/discordgo"
)

// An Attachment is a file that was uploaded with a message.
type Attachment struct {
	discordgo.MessageAttachment
	// Title is the name as the sender had it, without its extension, if Discord changed that.
	Title   string `json:"title"`
	AltText string `json:"description"`
}

// Name is the name that people see.
func (a Attachment) Name() string {
	if a.Title == "" || path.Ext(a.Title) == path.Ext(a.Filename) {
		return cmp.Or(a.Title, a.Filename)
	}
	return a.Title + path.Ext(a.Filename)
}

// An Embed is a bot's card, or the preview of a link.
type Embed struct {
	Provider    struct{ Name string }          `json:"provider"`
	Author      struct{ Name, URL string }     `json:"author"`
	Title       string                         `json:"title"`
	URL         string                         `json:"url"`
	Description string                         `json:"description"`
	Fields      []struct{ Name, Value string } `json:"fields"`
	Image       Media                          `json:"image"`
	Thumbnail   Media                          `json:"thumbnail"`
	Video       Media                          `json:"video"`
	Rows        []Row                          `json:"components"`
	Footer      struct{ Text string }          `json:"footer"`
	Timestamp   string                         `json:"timestamp"`
}

// Media is a picture, a video or a file in an embed or a component. Its URL is the sender's choice.
type Media struct {
	URL       string `json:"url"`
	ProxyURL  string `json:"proxy_url"`
	MediaType string `json:"content_type"`
	AltText   string `json:"description"`
}

// A Row is what we read of a component, a menu's option or a gallery's item. Other bots' may have any shape.
type Row struct {
	Type        discordgo.ComponentType `json:"type"`
	CustomID    string                  `json:"custom_id"`
	Label       string                  `json:"label"`
	Emoji       struct{ Name string }   `json:"emoji"`
	URL         string                  `json:"url"`
	Content     string                  `json:"content"`
	Placeholder string                  `json:"placeholder"`
	Description string                  `json:"description"`
	Media       Media                   `json:"media"`
	File        Media                   `json:"file"`
	Components  []Row                   `json:"components"`
	Options     []Row                   `json:"options"`
	Items       []Row                   `json:"items"`
	Accessory   *Row                    `json:"accessory"`
}

// A Poll is a question that people vote on.
type Poll struct {
	Question PollText `json:"question"`
	Answers  []struct {
		ID    int      `json:"answer_id"`
		Shown PollText `json:"poll_media"`
	} `json:"answers"`
	// Results is nil if Discord has not counted.
	Results *struct {
		Counts []struct{ ID, Count int } `json:"answer_counts"`
	} `json:"results"`
}

// PollText is a poll's question, or one of its answers.
type PollText struct {
	Text  string                `json:"text"`
	Emoji struct{ Name string } `json:"emoji"`
}
