version: "2"
run:
  build-tags: [gpu]
linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoinits
    - misspell
    - unconvert
    - usetesting
    - wastedassign
  settings:
    # The layers, which report/doc.go maps. Each rule denies all of goipm and allows what lies below; $ ends a whole path.
    depguard:
      rules:
        model:
          list-mode: lax
          files: ["**/report/profile/*.go", "!$test"]
          deny:
            - pkg: goipm/
              desc: the model holds what was measured; a heuristic belongs in an analysis
          allow: [goipm/internal/number, goipm/record/mpicall]
        analysis:
          list-mode: lax
          files:
            - "**/report/{analysis,clusters,derived,findings,hotspots,pop,replay,waitfor,waits}/**"
            - "**/internal/analysis/**"
            - "!**/report/replay/deprecated.go"
            - "!$test"
          deny:
            - pkg: goipm/
              desc: an analysis builds no table and knows no format; internal/number writes numbers for its sentences
          allow:
            - goipm/internal/analysis/
            - goipm/internal/number
            - goipm/record/
            - goipm/report/clusters
            - goipm/report/derived
            - goipm/report/findings
            - goipm/report/hotspots
            - goipm/report/pop
            - goipm/report/profile
            - goipm/report/replay
            - goipm/report/waitfor
            - goipm/report/waits
        no-format:
          list-mode: lax
          files: ["**/report/**", "**/internal/{charts,format,tabular,view}/**", "!**/report/formats/**", "!$test"]
          deny:
            - { pkg: goipm/internal/format/, desc: &formats "only report/formats imports a format; what formats share belongs in the view" }
            - { pkg: goipm/report/banner, desc: *formats }
            - { pkg: goipm/report/csvout, desc: *formats }
            - { pkg: goipm/report/cube, desc: *formats }
            - { pkg: goipm/report/flowgraph, desc: *formats }
            - { pkg: goipm/report/formats, desc: *formats }
            - { pkg: goipm/report/html$, desc: *formats }
            - { pkg: goipm/report/jsonout, desc: *formats }
            - { pkg: goipm/report/perfetto, desc: *formats }
            - { pkg: goipm/report/pprof, desc: *formats }
        renders-the-view:
          list-mode: lax
          files: ["**/report/{banner,csvout,jsonout}/**", "!$test"]
          deny:
            - pkg: goipm/
              desc: this format only renders; derive the figure in internal/view
          allow:
            - goipm/internal/number
            - goipm/internal/tabular
            - goipm/internal/version
            - goipm/internal/view
            - goipm/report/analysis
            - goipm/report/profile
            - goipm/report/safetext
        runtime:
          list-mode: lax
          files: ["**/runtime/**", "!$test"]
          deny:
            - pkg: goipm/modules/
              desc: the runtime calls no module by name, but through the interfaces of goipm/modules
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
