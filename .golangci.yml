version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (net.Conn).Close
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # A deferred clean-up has nobody to report to. Files that were written are closed explicitly.
      - linters: [errcheck]
        source: ^\s*defer .*\.(Close|RemoveAll)\(
      # A Reader's end is io.EOF itself. A wrapped one is a failure.
      - linters: [errorlint]
        source: err [!=]= io\.EOF
      # Test handlers write to clients that may have left on purpose.
      - path: _test\.go
        linters: [errcheck]
        source: (io\.WriteString|io\.Copy|\.Write|\.Close)\(
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
run:
  allow-parallel-runners: true
