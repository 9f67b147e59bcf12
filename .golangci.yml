version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoglobals
    - gochecknoinits
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
  exclusions:
    presets:
      - std-error-handling
  settings:
    depguard:
      rules:
        change-imports-nothing-of-ours:
          files: ["**/loader/change/*.go", "!$test"]
          deny:
            - pkg: github.com/redoload/redoload
              desc: every other package builds on change
        grammar-stands-alone:
          files: ["**/grammar/*.go", "**/grammar/expression/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/redoload/redoload/grammar/expression
          deny:
            - pkg: github.com/redoload/redoload
              desc: a plan is made without the loader
        loader-knows-no-target:
          files: ["${config-path}/loader/**", "!$test"]
          deny:
            - pkg: github.com/redoload/redoload/targets
              desc: only cmd/redoload knows the targets
        only-the-command-knows-sources:
          files: ["${config-path}/loader/**", "${config-path}/targets/**", "!**/loader/source/**", "!$test"]
          deny:
            - pkg: github.com/redoload/redoload/loader/source
              desc: only cmd/redoload knows the sources
        only-xstream-loads-oracles-library:
          files: ["!**/loader/source/xstream/**"]
          deny:
            - pkg: github.com/redoload/redoload/loader/source/xstream/oci
              desc: every other source must work without Oracle's client library
        product-imports-no-test-rig:
          files: ["!**/regress/**", "!$test"]
          deny:
            - pkg: github.com/redoload/redoload/regress
              desc: test rigs stay out of the product
        stand-ins-share-no-code:
          files: ["**/regress/model/**", "**/regress/redolog/**", "**/regress/mined/**", "**/regress/oraclerig/**", "**/regress/xstreamrig/**", "!$test"]
          deny:
            - pkg: github.com/redoload/redoload/loader
              desc: a stand-in that shares our code would share our mistakes

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
