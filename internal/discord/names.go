package discord

// ChannelName returns the name of a channel or a thread, if Discord has told it.
func (b *Bot) ChannelName(id string) string {
	channel, _ := b.directory.Channels.Get(id)
	return channel.Name
}

// RoleName returns the name of a role, if Discord has told it.
func (b *Bot) RoleName(id string) string {
	name, _ := b.directory.RoleNames.Get(id)
	return name
}
