# The agent images. DisClaw embeds this file and builds it when a profile first needs one.
# A "step:" comment is the progress line for the instructions below it.
# An "extras:" comment is where a profile's own packages and steps go.
# The guest goes in last, so that a new guest repeats none of the downloads.

# step: downloading the claude CLI
FROM node:24-trixie-slim AS cli
ARG CLI_VERSION
WORKDIR /cli
RUN npm pack --loglevel=error --cache /tmp/npm "@anthropic-ai/claude-code-linux-$(node -p process.arch)@${CLI_VERSION}" \
 && tar -xzf ./*.tgz --strip-components=1 --no-same-owner package/claude \
 && chmod 755 claude \
 && rm -rf ./*.tgz /tmp/npm

# step: preparing the Go compiler
FROM golang:1.26-trixie AS guest
ENV CGO_ENABLED=0
WORKDIR /src
COPY go.mod go.sum ./
RUN go build github.com/hashicorp/yamux encoding/json os/exec os/signal
# step: compiling the sandbox's guest
COPY images images
RUN go build -ldflags='-s -w' -o /disclaw-guest ./images/guest

# step: installing the base system
FROM debian:trixie-slim AS base
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 1000 --no-create-home --home-dir /workspace agent
# step: installing the claude CLI
COPY --from=cli /cli/claude /usr/local/bin/claude

FROM base AS minimal
# extras: minimal
# step: finishing the minimal image
COPY --from=guest /disclaw-guest /usr/local/bin/disclaw-guest

# step: installing pnpm
FROM node:24-trixie-slim AS nodejs
RUN npm install --global --loglevel=error --cache /tmp/npm pnpm@10 && rm -rf /tmp/npm

# step: installing git, Python and a C compiler
FROM base AS dev
RUN apt-get update \
 && apt-get install -y --no-install-recommends \
      curl gcc git jq libatomic1 libc6-dev libstdc++6 make procps \
      python-is-python3 python3 python3-pip python3-venv ripgrep unzip xz-utils \
 && rm -rf /var/lib/apt/lists/*
# step: installing Node.js and Go
COPY --from=nodejs /usr/local/bin/node /usr/local/bin/node
COPY --from=nodejs /usr/local/lib/node_modules /usr/local/lib/node_modules
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm \
 && ln -s ../lib/node_modules/npm/bin/npx-cli.js /usr/local/bin/npx \
 && ln -s ../lib/node_modules/pnpm/bin/pnpm.cjs /usr/local/bin/pnpm
COPY --from=golang:1.26-trixie /usr/local/go /usr/local/go
# extras: dev
# step: finishing the dev image
COPY --from=guest /disclaw-guest /usr/local/bin/disclaw-guest
