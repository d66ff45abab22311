// Agentimage prints the tag of an agent image, minimal or dev, which it has Docker build if need be.
// Scripts use it to build an image ahead of the tests, or to hand one to an engine that has no network.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/sandbox/docker"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 1 {
		return errors.New("usage: agentimage minimal|dev")
	}
	root, err := os.MkdirTemp("", "disclaw-image-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	boxes, err := docker.New(docker.Options{Install: "test-" + rand.Text(), Root: root})
	if err != nil {
		return err
	}
	defer boxes.Close()
	tag, err := boxes.Image(context.Background(), images.Recipe{Base: args[0]}, func(step string) { fmt.Fprintln(os.Stderr, step) })
	if err == nil {
		fmt.Println(tag)
	}
	return err
}
