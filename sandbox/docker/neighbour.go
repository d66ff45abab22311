package docker

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strconv"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/disclaw/disclaw/internal/tail"
)

const (
	maxLogBytes    = 32 << 10
	restartTimeout = 2 * time.Minute // includes the container's own time to stop
)

// A Neighbour is a container on the same daemon that is neither DisClaw's own nor an agent's.
// It leaves out all that tends to hold secrets: environment, command line, labels and host paths.
type Neighbour struct {
	Name          string    `json:"name"`
	Image         string    `json:"image"`
	State         string    `json:"state"`
	Health        string    `json:"health,omitempty"`
	ExitCode      int       `json:"exit_code"`
	OutOfMemory   bool      `json:"out_of_memory"`
	Started       time.Time `json:"started,omitzero"`
	Finished      time.Time `json:"finished,omitzero"`
	Restarts      int       `json:"restarts"`
	RestartPolicy string    `json:"restart_policy,omitempty"`
	MemoryLimitMB int64     `json:"memory_limit_mb,omitempty"`
	Ports         []string  `json:"ports,omitempty"`
	Networks      []string  `json:"networks,omitempty"`
	Mounts        []string  `json:"mounts,omitempty"` // paths inside the container
}

// InspectNeighbour describes the container of exactly this name.
func (r *Runtime) InspectNeighbour(ctx context.Context, name string) (Neighbour, error) {
	_, found, err := r.findNeighbour(ctx, name)
	if err != nil {
		return Neighbour{}, err
	}
	n := Neighbour{
		Name: name, Image: found.Config.Image, State: found.State.Status,
		ExitCode: found.State.ExitCode, OutOfMemory: found.State.OOMKilled, Restarts: found.RestartCount,
		RestartPolicy: string(found.HostConfig.RestartPolicy.Name), MemoryLimitMB: found.HostConfig.Memory / megabyte,
		Networks: slices.Sorted(maps.Keys(found.NetworkSettings.Networks)),
	}
	n.Started, _ = time.Parse(time.RFC3339Nano, found.State.StartedAt) // stays zero if there is none
	n.Finished, _ = time.Parse(time.RFC3339Nano, found.State.FinishedAt)
	if found.State.Health != nil {
		n.Health = found.State.Health.Status
	}
	for port, bindings := range found.NetworkSettings.Ports {
		for _, binding := range bindings {
			n.Ports = append(n.Ports, net.JoinHostPort(binding.HostIP, binding.HostPort)+" to "+string(port))
		}
	}
	for _, m := range found.Mounts {
		n.Mounts = append(n.Mounts, m.Destination)
	}
	slices.Sort(n.Ports)
	slices.Sort(n.Mounts)
	return n, nil
}

// NeighbourLogs returns a container's last lines of output with their times, cut to the last 32 KiB.
func (r *Runtime) NeighbourLogs(ctx context.Context, name string, lines int) (string, error) {
	d, found, err := r.findNeighbour(ctx, name)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	logs, err := d.ContainerLogs(ctx, found.ID, container.LogsOptions{
		ShowStdout: true, ShowStderr: true, Timestamps: true, Tail: strconv.Itoa(max(lines, 0)), // below zero means all
	})
	if cerrdefs.IsNotImplemented(err) {
		return "", ErrNoLogs
	} else if err != nil {
		return "", d.explain("asking for logs", err)
	}
	defer logs.Close()
	last := tail.Buffer{Limit: maxLogBytes}
	if found.Config.Tty { // only output without a terminal is framed
		_, err = io.Copy(&last, logs)
	} else {
		_, err = stdcopy.StdCopy(&last, &last, logs)
	}
	if err != nil {
		return "", d.explain("reading logs", err)
	}
	return last.String(), nil
}

// RestartNeighbour stops the container of exactly this name, if it runs, and starts it.
func (r *Runtime) RestartNeighbour(ctx context.Context, name string) error {
	d, found, err := r.findNeighbour(ctx, name)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, restartTimeout)
	defer cancel()
	return d.explain("restarting a container", d.ContainerRestart(ctx, found.ID, container.StopOptions{}))
}

func (r *Runtime) findNeighbour(ctx context.Context, name string) (*daemon, container.InspectResponse, error) {
	var none container.InspectResponse
	d, err := r.connect(ctx)
	if err != nil {
		return nil, none, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	found, err := d.ContainerInspect(ctx, name)
	switch {
	case err != nil && !cerrdefs.IsNotFound(err):
		return nil, none, d.explain("inspecting a container", err)
	case err != nil || found.ContainerJSONBase == nil || found.Name != "/"+name: // Docker also takes ids, their prefixes and link aliases
		return nil, none, fmt.Errorf("%w: %s", ErrNoNeighbour, name)
	case found.ID == d.self || found.Config.Labels[labelAgent] != "":
		return nil, none, fmt.Errorf("%w: %s", ErrOwnContainer, name)
	}
	return d, found, nil
}
