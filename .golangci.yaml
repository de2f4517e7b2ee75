version: "2"

run:
  # A cold run type-checks Kubernetes and the cloud SDKs.
  timeout: 45m
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - exhaustive
    - ginkgolinter
    - gocritic
    - gocyclo
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gocyclo:
      min-complexity: 20
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      dot-import-whitelist:
        - github.com/onsi/ginkgo/v2
        - github.com/onsi/gomega
  exclusions:
    presets:
      - std-error-handling
    rules:
      # Ginkgo and Gomega are made to be dot-imported.
      - path: (_test\.go$|^test/)
        linters: [revive]
        text: dot-imports

formatters:
  enable:
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/ebbtide-k8s/ebbtide

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
