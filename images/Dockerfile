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
 && apt-get install -y --no-install-recommends ca-certificates poppler-data poppler-utils \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 1000 --no-create-home --home-dir /workspace agent
# step: installing the claude CLI
COPY --from=cli /cli/claude /usr/local/bin/claude

FROM base AS minimal
# extras: minimal
# step: finishing the minimal image
COPY --from=guest /disclaw-guest /usr/local/bin/disclaw-guest

# step: downloading pnpm, Yarn and Corepack
FROM node:24-trixie-slim AS nodejs
WORKDIR /usr/local/lib/node_modules
# They have no dependencies, and `npm install` would have them fight over the names of their commands.
RUN set -e; for package in pnpm@10.34.10 yarn@1.22.22 corepack@0.34.7; do \
      name=${package%@*}; rm -rf "$name"; mkdir "$name"; \
      npm pack --loglevel=error --cache /tmp/npm --pack-destination /tmp "$package"; \
      tar -xzf "/tmp/$name"-*.tgz -C "$name" --strip-components=1 --no-same-owner; \
    done; \
    chmod 755 pnpm/bin/*.cjs yarn/bin/*.js corepack/dist/corepack.js; \
    rm -rf /tmp/*.tgz /tmp/npm

# step: installing git, Python, compilers and PostgreSQL
FROM base AS dev
# PostgreSQL's server is only unpacked: installed, it would bring 170 MB for its JIT compiler and locales.
# libnss-unknown stays off until the end, since with it adduser finds no free id.
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      bc bsdextrautils bzip2 curl file g++ gcc gh git git-lfs jq less make patch pkg-config procps \
      ripgrep rsync sqlite3 time tree unzip wget xxd xz-utils zip zstd \
      pipx python-is-python3 python3 python3-dev python3-pip python3-venv \
      libatomic1 libc6-dev libffi-dev libpq-dev libsqlite3-dev libssl-dev zlib1g-dev \
      libicu76 libnss-unknown libxml2 libxslt1.1 postgresql-client-17 tzdata \
 && sed -i 's/ unknown$//' /etc/nsswitch.conf \
 && (cd /tmp && apt-get download postgresql-17) \
 && dpkg-deb --fsys-tarfile /tmp/postgresql-17_*.deb \
    | tar -x -C / --exclude='llvmjit*' --exclude=bitcode ./usr/lib/postgresql ./usr/share/postgresql \
 && ln -s /usr/lib/postgresql/17/bin/* /usr/local/bin/ \
 && postgres --version \
 && rm -rf /var/lib/apt/lists/* /tmp/*.deb
# step: installing uv
# Debian has no uv, so this is conda-forge's build.
RUN set -e; case $(dpkg --print-architecture) in \
      amd64) file=linux-64/uv-0.11.2-h0f56927_0 sum=3eccb34638bb0b098cd80fda1373e1c36c4558cd46f2c247ad606a3dfeaca042 ;; \
      arm64) file=linux-aarch64/uv-0.11.2-he5ca43f_0 sum=0443ec6d1d34f0ef50cc0775769afaf29aa899e4caea0700f7f047cbe064dd22 ;; \
      *) echo 'The dev image is for amd64 and arm64.'; exit 1 ;; \
    esac; \
    curl -fsSL --retry 3 -o /tmp/uv.zip "https://conda.anaconda.org/conda-forge/$file.conda"; \
    echo "$sum /tmp/uv.zip" | sha256sum --check; \
    unzip -p /tmp/uv.zip 'pkg-*' | tar -x --zstd --no-same-owner -C /usr/local bin/uv bin/uvx; \
    rm /tmp/uv.zip; \
    uv --version
# step: installing Node.js and Go
COPY --from=nodejs /usr/local/bin/node /usr/local/bin/node
COPY --from=nodejs /usr/local/include/node /usr/local/include/node
COPY --from=nodejs /usr/local/lib/node_modules /usr/local/lib/node_modules
RUN set -e; for link in npm=npm/bin/npm-cli.js npx=npm/bin/npx-cli.js pnpm=pnpm/bin/pnpm.cjs pnpx=pnpm/bin/pnpx.cjs \
      yarn=yarn/bin/yarn.js corepack=corepack/dist/corepack.js; do \
      ln -s "../lib/node_modules/${link#*=}" "/usr/local/bin/${link%=*}"; \
    done
COPY --from=golang:1.26-trixie /usr/local/go /usr/local/go
# The stand-in of scripts/offline-bases.sh may have Debian's Node.js, whose libraries are not among the files above.
RUN npm --version || { apt-get update \
 && apt-get install -y --no-install-recommends libnode-dev nodejs npm \
 && rm -rf /var/lib/apt/lists/* \
 && npm --version; }
# extras: dev
# step: finishing the dev image
# A box runs under any user id, and initdb needs a name for it. PostgreSQL's socket needs a folder that is writable.
RUN sed -i -E '/^(passwd|group):/ s/$/ unknown/' /etc/nsswitch.conf \
 && rm -rf /run/postgresql \
 && ln -s /tmp /run/postgresql
COPY --from=guest /disclaw-guest /usr/local/bin/disclaw-guest
