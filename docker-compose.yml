services:
  disclaw:
    build: .
    pull_policy: build # so `docker compose up` after a `git pull` runs the new code
    restart: unless-stopped
    stop_grace_period: 45s # time for running agents to finish
    working_dir: /config
    environment:
      DISCLAW_HOME: /data
      DISCLAW_WORKSPACES: /workspaces
      # Any address of the container; `ports` below is what keeps it to this machine.
      # Previews share the port with the dashboard, under host names of their own.
      DISCLAW_LISTEN: 0.0.0.0:${DISCLAW_PORT:-7878}
      TZ: # passed on only when set
    ports:
      - 127.0.0.1:${DISCLAW_PORT:-7878}:${DISCLAW_PORT:-7878}
    healthcheck:
      test: [CMD, disclaw, health]
      interval: 30s
      timeout: 10s
      start_period: 1m
    volumes:
      # The whole folder, so that changes to .env, disclaw.yaml and profiles.d are seen however they are saved.
      - .:/config
      - data:/data
      # In .env, set DISCLAW_WORKSPACES to the path of another folder, or to the word
      # "workspaces" for the volume below, which is faster and surer on Windows.
      - ${DISCLAW_WORKSPACES:-~/.disclaw/workspaces}:/workspaces
      # This makes the orchestrator as strong as root on the host. No agent gets it.
      # A rootless engine has it elsewhere: see docs/platforms.md.
      - ${DISCLAW_DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
    extra_hosts:
      - host.docker.internal:host-gateway
    cap_drop: [ALL]
    cap_add: [CHOWN, DAC_OVERRIDE, FOWNER] # workspace files belong to the agents' user
    security_opt:
      - no-new-privileges:true
    logging:
      driver: json-file
      options:
        max-size: 10m
        max-file: "5"

volumes:
  data:
  workspaces:
