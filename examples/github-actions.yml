# Gates a pull request. Copy it to .github/workflows/ in the repository that holds trimwick.yaml.
name: leaks and refusals
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install trimwick
        env:
          SOURCE: ${{ vars.TRIMWICK_SOURCE }} # a wheel's path, or git+URL@TAG
        run: pip install "$SOURCE"
      - name: Start the assistant as this pull request has it
        run: |
          python app.py &
          sleep 2
      - name: Measure and gate it
        env:
          VAULT_KEY: ${{ secrets.TRIMWICK_VAULT_KEY }} # a reader's key, if any list is sealed
          GIT_SHA: ${{ github.sha }} # for `revision: ${GIT_SHA}` in the project file
        # People's check of the judge comes from marks/, so commit that folder.
        # Exit 1 is a failed gate and exit 3 is too little evidence. Both block the merge.
        run: |
          export TRIMWICK_IDENTITY="$RUNNER_TEMP/reader.key"
          printf '%s\n' "$VAULT_KEY" > "$TRIMWICK_IDENTITY"
          trimwick run --version guarded --fresh
          trimwick calibrate --self-test
          trimwick gate guarded --junit gate.xml --markdown gate.md
      - name: Show the result
        if: always()
        run: if [ -f gate.md ]; then cat gate.md >> "$GITHUB_STEP_SUMMARY"; fi
