version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    # Imports point down this order, which docs/architecture.md explains:
    #
    #   cmd, sluicetest, and the programs and tests beside them
    #   project, explore, lab, remote
    #   the root package
    #   httpapi
    #   explain, services
    #   the engines, and any package that is not named here
    #   store, journal, clock, fault, awserr, finding
    #   base
    #
    # Each rule denies one layer to the files below it. Tests may import anything.
    depguard:
      rules:
        below-sluicetest:
          files:
            - "!$test"
            - "!${base-path}/{cmd,sluicetest,bench,functions,interop,samples}/**"
          deny:
            - pkg: github.com/sluice/sluice/sluicetest
        below-project:
          files:
            - "!$test"
            - "!${base-path}/{cmd,sluicetest,bench,functions,interop,samples}/**"
            - "!${base-path}/internal/{project,explore,lab,remote}/**"
          deny:
            - pkg: github.com/sluice/sluice/internal/project
            - pkg: github.com/sluice/sluice/internal/explore
            - pkg: github.com/sluice/sluice/internal/lab
            - pkg: github.com/sluice/sluice/internal/remote
        below-root:
          files:
            - "!$test"
            - "!${base-path}/{cmd,sluicetest,bench,functions,interop,samples}/**"
            - "!${base-path}/internal/{project,explore,lab,remote}/**"
            - "!${base-path}/internal/httpapi/web/webtest/**" # only tests import it
          deny:
            - pkg: github.com/sluice/sluice$
        below-httpapi:
          files:
            - "!$test"
            - "!${base-path}/{cmd,sluicetest,bench,functions,interop,samples}/**"
            - "!${base-path}/*.go"
            - "!${base-path}/internal/{project,explore,lab,remote,httpapi}/**"
          deny:
            - pkg: github.com/sluice/sluice/internal/httpapi
        below-explain-and-services:
          files:
            - "!$test"
            - "!${base-path}/{cmd,sluicetest,bench,functions,interop,samples}/**"
            - "!${base-path}/*.go"
            - "!${base-path}/internal/{project,explore,lab,remote,httpapi,explain,services}/**"
          deny:
            - pkg: github.com/sluice/sluice/internal/explain
            - pkg: github.com/sluice/sluice/internal/services
        below-engines:
          files:
            - "${base-path}/{store,journal,clock,fault,awserr,finding}/**"
            - "!$test"
          deny:
            - pkg: github.com/sluice/sluice/queue
            - pkg: github.com/sluice/sluice/topic
            - pkg: github.com/sluice/sluice/eventsource
            - pkg: github.com/sluice/sluice/runtime
        base:
          files:
            - "${base-path}/internal/base/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/sluice/sluice/internal/base
          deny:
            - pkg: github.com/sluice/sluice
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
