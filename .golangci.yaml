version: "2"

run:
  # A cold run type-checks Kubernetes and the cloud SDKs.
  timeout: 45m
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - exhaustive
    - forbidigo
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
    depguard:
      # From the bottom up. A layer that denies the whole module may import only what it allows.
      rules:
        apis:
          list-mode: lax
          files:
            - ${config-path}/pkg/apis/**
            - ${config-path}/internal/text/**
            - "!$test"
          allow:
            - github.com/ebbtide-k8s/ebbtide/pkg/apis
          deny:
            - {pkg: github.com/ebbtide-k8s/ebbtide, desc: imports point the other way}
        settings:
          list-mode: lax
          files:
            - ${config-path}/pkg/calendar/**
            - ${config-path}/pkg/settings/**
            - "!$test"
          allow:
            - github.com/ebbtide-k8s/ebbtide/internal/text
            - github.com/ebbtide-k8s/ebbtide/pkg/apis
            - github.com/ebbtide-k8s/ebbtide/pkg/calendar
          deny:
            - {pkg: github.com/ebbtide-k8s/ebbtide, desc: imports point the other way}
        rules:
          list-mode: lax
          files:
            - ${config-path}/internal/rules/**
            - "!$test"
          allow:
            - github.com/ebbtide-k8s/ebbtide/internal/rules
            - github.com/ebbtide-k8s/ebbtide/internal/text
            - github.com/ebbtide-k8s/ebbtide/pkg/apis
            - github.com/ebbtide-k8s/ebbtide/pkg/calendar
            - github.com/ebbtide-k8s/ebbtide/pkg/settings
          deny:
            - {pkg: github.com/ebbtide-k8s/ebbtide, desc: imports point the other way}
        plan:
          list-mode: lax
          files:
            - ${config-path}/internal/plan/**
            - "!$test"
          allow:
            - github.com/ebbtide-k8s/ebbtide/internal/plan
            - github.com/ebbtide-k8s/ebbtide/internal/rules
            - github.com/ebbtide-k8s/ebbtide/internal/text
            - github.com/ebbtide-k8s/ebbtide/pkg/apis
            - github.com/ebbtide-k8s/ebbtide/pkg/calendar
            - github.com/ebbtide-k8s/ebbtide/pkg/settings
          deny:
            - {pkg: github.com/ebbtide-k8s/ebbtide, desc: imports point the other way}
            - {pkg: k8s.io/utils/clock, desc: the time is in the snapshot}
        model:
          list-mode: lax
          files:
            - ${config-path}/internal/model/**
            - "!$test"
          allow:
            - github.com/ebbtide-k8s/ebbtide/internal/model
            - github.com/ebbtide-k8s/ebbtide/internal/plan
            - github.com/ebbtide-k8s/ebbtide/internal/rules
            - github.com/ebbtide-k8s/ebbtide/internal/text
            - github.com/ebbtide-k8s/ebbtide/pkg/apis
            - github.com/ebbtide-k8s/ebbtide/pkg/calendar
            - github.com/ebbtide-k8s/ebbtide/pkg/settings
          deny:
            - {pkg: github.com/ebbtide-k8s/ebbtide, desc: imports point the other way}
        packing:
          list-mode: strict
          files:
            - ${config-path}/internal/packing/**
            - "!$test"
          allow:
            - $gostd
          deny:
            - {pkg: context, desc: this layer decides from plain values and does no I/O}
        pure:
          list-mode: lax
          files:
            - ${config-path}/internal/model/**
            - ${config-path}/internal/plan/**
            - ${config-path}/internal/rules/**
            - ${config-path}/pkg/calendar/**
            - ${config-path}/pkg/settings/**
            - "!$test"
          deny:
            - {pkg: context, desc: this layer decides from plain values and does no I/O}
            - {pkg: k8s.io/client-go, desc: this layer decides from plain values and does no I/O}
            - {pkg: sigs.k8s.io/controller-runtime, desc: this layer decides from plain values and does no I/O}
        services:
          list-mode: lax
          files:
            - ${config-path}/internal/karpenter/**
            - ${config-path}/internal/kube/**
            - "!$test"
          allow:
            - github.com/ebbtide-k8s/ebbtide/internal/karpenter
            - github.com/ebbtide-k8s/ebbtide/internal/kube
            - github.com/ebbtide-k8s/ebbtide/internal/packing
            - github.com/ebbtide-k8s/ebbtide/internal/rules
            - github.com/ebbtide-k8s/ebbtide/internal/text
            - github.com/ebbtide-k8s/ebbtide/pkg/apis
            - github.com/ebbtide-k8s/ebbtide/pkg/calendar
            - github.com/ebbtide-k8s/ebbtide/pkg/settings
          deny:
            - {pkg: github.com/ebbtide-k8s/ebbtide, desc: imports point the other way}
        below-operator:
          list-mode: lax
          files:
            - ${config-path}/internal/**
            - ${config-path}/pkg/**
            - "!${config-path}/pkg/cloudprovider/*/**"
            - "!$test"
          deny:
            - {pkg: github.com/ebbtide-k8s/ebbtide/pkg/operator, desc: imports point the other way}
            - {pkg: github.com/ebbtide-k8s/ebbtide/pkg/cloudprovider/, desc: imports point the other way}
        below-cli:
          list-mode: lax
          files:
            - ${config-path}/internal/**
            - ${config-path}/pkg/**
            - "!${config-path}/internal/cli/**"
            - "!$test"
          deny:
            - {pkg: github.com/ebbtide-k8s/ebbtide/internal/cli, desc: imports point the other way}
        product:
          list-mode: lax
          files:
            - ${config-path}/cmd/**
            - ${config-path}/internal/**
            - ${config-path}/pkg/**
            - "!$test"
          deny:
            - {pkg: github.com/ebbtide-k8s/ebbtide/test, desc: only tests may import this}
        unit-tests:
          list-mode: lax
          files:
            - ${config-path}/cmd/**
            - ${config-path}/internal/**
            - ${config-path}/pkg/**
          deny:
            - {pkg: github.com/ebbtide-k8s/ebbtide/test/environment, desc: a test that needs a cluster belongs under test/}
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTicker|NewTimer)|v1\.(Now|NowMicro))$
          msg: the time is in the snapshot
        - pattern: ^(resources\.Subtract|state\.StateNode\.Available)$
          msg: it can edit what it subtracts from, so use resourcelist.Subtract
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
      # The plan alone is kept from reading the clock.
      - path-except: ^internal/plan/
        text: the time is in the snapshot
        linters: [forbidigo]
      - path: _test\.go$
        linters: [forbidigo]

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
