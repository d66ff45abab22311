# The orchestrator. It builds the agents' images itself, from the Dockerfiles under images/.

FROM golang:1.26-trixie AS build
ENV CGO_ENABLED=0 GOFLAGS=-trimpath
WORKDIR /src

COPY go.mod go.sum ./
RUN go mod download
# These take minutes to compile. In a layer of their own, they outlast a change to the source.
RUN go build modernc.org/sqlite github.com/uptrace/bun github.com/docker/docker/client github.com/bwmarrin/discordgo

COPY . .
ARG VERSION=dev
RUN go build -ldflags "-s -w -X main.version=${VERSION}" -o /out/disclaw ./cmd/disclaw

FROM debian:trixie-slim
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates tzdata \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /out/disclaw /usr/local/bin/disclaw
ENV DISCLAW_HOME=/data
WORKDIR /config
ENTRYPOINT ["disclaw"]
CMD ["serve"]
