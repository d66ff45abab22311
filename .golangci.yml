version: "2"

run:
  build-tags: [integration, slow, chaos, bench, picture]

linters:
  default: standard
  enable:
    - bodyclose # a leaked response body is a leaked connection
    - errorlint # wrapped errors must stay recognisable
    - gocritic
    - misspell
    - nolintlint # every exception names its linter and its reason
    - revive
    - unconvert
    - unparam
  settings:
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
