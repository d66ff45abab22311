version: "2"

run:
  build-tags: [integration, slow, chaos, bench, picture, record, root, kubernetes, engines]

linters:
  default: standard
  enable:
    - bodyclose # a leaked response body is a leaked connection
    - depguard # imports run one way
    - errorlint # wrapped errors must stay recognisable
    - gocritic
    - misspell
    - nolintlint # every exception names its linter and its reason
    - revive
    - unconvert
    - unparam
  settings:
    depguard:
      # operator → app → discord, web → feature → orchestrator → store, profiles
      rules:
        app:
          files: ["**/internal/app/**", "!$test"]
          deny:
            - {pkg: github.com/disclaw/disclaw/internal/operator, desc: imports run down}
        below-app:
          files: ["$all", "!**/cmd/**", "!**/integration/**", "!**/internal/operator/**", "!**/internal/app/**", "!$test"]
          deny:
            - {pkg: github.com/disclaw/disclaw/internal/operator, desc: imports run down}
            - {pkg: github.com/disclaw/disclaw/internal/app, desc: imports run down}
        below-surfaces:
          files: ["$all", "!**/cmd/**", "!**/integration/**", "!**/internal/operator/**", "!**/internal/app/**", "!**/internal/discord/**", "!**/internal/web/**", "!**/internal/sim/**", "!$test"]
          deny:
            - {pkg: github.com/disclaw/disclaw/internal/discord, desc: imports run down}
            - {pkg: github.com/disclaw/disclaw/internal/web, desc: imports run down}
        core:
          files: ["**/orchestrator/**", "**/internal/claude/**", "**/internal/workspace/**", "**/internal/config/**", "!$test"]
          deny:
            - {pkg: github.com/disclaw/disclaw/internal/feature, desc: imports run down}
        below-core:
          files: ["**/store/**", "**/profiles/**", "**/sandbox/**", "**/images/**", "!$test"]
          deny:
            - {pkg: github.com/disclaw/disclaw/internal/feature, desc: imports run down}
            - {pkg: github.com/disclaw/disclaw/internal/claude, desc: imports run down}
            - {pkg: github.com/disclaw/disclaw/orchestrator, desc: imports run down}
        sandbox:
          files: ["**/sandbox/**", "**/images/**", "!$test"]
          deny:
            - {pkg: github.com/disclaw/disclaw/store, desc: the sandbox knows no agent}
            - {pkg: github.com/disclaw/disclaw/profiles, desc: the sandbox knows no agent}
        docker:
          files: ["$all", "!**/sandbox/docker/**", "!**/integration/**", "!$test"]
          deny:
            - {pkg: github.com/docker/docker, desc: Docker's types stay in sandbox/docker}
        sql:
          files: ["$all", "!**/store/**", "!**/integration/**", "!$test"]
          deny:
            - {pkg: github.com/uptrace/bun, desc: SQL stays in store}
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,testing.TB"
        - name: context-keys-type
        - name: error-naming
        - name: error-return
        - name: indent-error-flow
        - name: receiver-naming
        - name: superfluous-else
        - name: var-naming
  exclusions:
    presets:
      - std-error-handling # Close, Flush, Remove and printing

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
