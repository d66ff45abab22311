package discord

import (
	"maps"
	"slices"
	"sync"

	"github.com/disclaw/disclaw/internal/discord/api"
)

// A directory holds what the gateway has told of guilds and channels.
type directory struct {
	// changed is signalled when the bot may have joined or left a guild.
	changed chan struct{}

	mu sync.Mutex
	// home is the guild that is served. Once set, it stays.
	home         string
	owners       map[string]string // by the id of each guild that the bot is in
	channelNames map[string]string
}

func newDirectory(home string) *directory {
	return &directory{changed: make(chan struct{}, 1), home: home, owners: map[string]string{}, channelNames: map[string]string{}}
}

func (d *directory) signal() {
	select {
	case d.changed <- struct{}{}:
	default:
	}
}

// setGuilds takes the list that begins a session, which has nothing but ids.
func (d *directory) setGuilds(guilds []api.Guild) {
	d.mu.Lock()
	defer d.mu.Unlock()
	owners := map[string]string{}
	for _, guild := range guilds {
		owners[guild.ID] = d.owners[guild.ID]
	}
	d.owners = owners
	d.signal()
}

func (d *directory) putGuild(guild api.Guild) {
	if guild.Unavailable {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, known := d.owners[guild.ID]; !known {
		d.signal()
	}
	d.owners[guild.ID] = guild.OwnerID
	for _, channel := range guild.Channels {
		d.channelNames[channel.ID] = channel.Name
	}
}

func (d *directory) removeGuild(guild api.Guild) {
	if guild.Unavailable {
		return // an outage, not a removal
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.owners, guild.ID)
	d.signal()
}

func (d *directory) putChannel(channel api.Channel) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.channelNames[channel.ID] = channel.Name
}

func (d *directory) removeChannel(channel api.Channel) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.channelNames, channel.ID)
}

// chooseHome makes the bot's only guild its home if it has none, and lists the guilds it is in.
func (d *directory) chooseHome() (home string, guilds []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	guilds = slices.SortedFunc(maps.Keys(d.owners), api.CompareIDs)
	if d.home == "" && len(guilds) == 1 {
		d.home = guilds[0]
	}
	return d.home, guilds
}

func (d *directory) homeID() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.home
}

func (d *directory) isOwner(userID string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return userID != "" && d.owners[d.home] == userID
}

func (d *directory) channelName(id string) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.channelNames[id]
}
