# The orchestrator. It builds the agents' images itself, from the Dockerfiles under images/.

# The commit is kept apart from the source, so that a new one alone compiles nothing.
# An archive or a worktree has no .git folder, and gets an empty version.
FROM debian:trixie-slim AS source
WORKDIR /src
COPY . .
RUN head=$(cat .git/HEAD 2>/dev/null); ref=${head#ref: }; \
    { echo "$head"; cat ".git/$ref"; awk -v ref="$ref" '$2 == ref' .git/packed-refs; } 2>/dev/null \
    | grep -m 1 -oE '^[0-9a-f]{12}' > /version; \
    rm -rf .git

FROM golang:1.26-trixie AS build
ENV CGO_ENABLED=0 GOFLAGS=-trimpath
WORKDIR /src

COPY go.mod go.sum ./
RUN go mod download
# These take minutes to compile. In a layer of their own, they outlast a change to the source.
RUN go build modernc.org/sqlite github.com/uptrace/bun github.com/docker/docker/client github.com/bwmarrin/discordgo

COPY --from=source /src .
RUN go build -ldflags "-s -w -X main.versionFile=/etc/disclaw-version" -o /out/disclaw ./cmd/disclaw

FROM debian:trixie-slim
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates tzdata \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /out/disclaw /usr/local/bin/disclaw
COPY --from=source /version /etc/disclaw-version
ENV DISCLAW_HOME=/data
WORKDIR /config
ENTRYPOINT ["disclaw"]
CMD ["serve"]
