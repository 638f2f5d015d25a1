# Copy this to .github/workflows/. In another repository, replace `./` with this one's OWNER/NAME@VERSION.
name: WebMCP tools
on: pull_request
permissions:
  contents: read
  security-events: write
jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - name: Start the site
        run: |
          python3 -m http.server 8000 --bind 127.0.0.1 --directory public &
          curl --silent --fail --retry 20 --retry-connrefused --retry-delay 1 --output /dev/null http://127.0.0.1:8000/
      - uses: ./
        with:
          url: http://127.0.0.1:8000/
          reports: audit.sarif
      - if: ${{ !cancelled() && hashFiles('audit.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: audit.sarif
  grade:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: ./
        with:
          command: grade
          suite: evals/suite.yaml
          cassettes: evals/runs
          against: evals/baseline.json
