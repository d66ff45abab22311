apiVersion: v2
name: disclaw
description: A team of Claude Code agents in a Discord server, each message in a locked pod
type: application
version: 0.1.0
kubeVersion: ">=1.30.0-0"
