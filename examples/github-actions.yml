# Gates each pull request against the main branch, and keeps one comment on it up to date. See docs/ci.md.
# Copy it to .github/workflows/ in the repository that holds trimwick.yaml.
name: leaks and refusals
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch: # Run it on main to save the baseline again.
permissions: {}
concurrency:
  # A newer push replaces a pull request's run. Each commit of main gets its own baseline.
  group: trimwick-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true
defaults:
  run:
    shell: bash
env:
  VERSION: guarded # The version in trimwick.yaml that has `base_url: ${PREVIEW_URL}` and `revision: ${GIT_SHA}`.
  SOURCE: ${{ vars.TRIMWICK_SOURCE }} # A wheel's path, or git+URL@TAG.

jobs:
  baseline:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
    env:
      PREVIEW_URL: ${{ vars.TRIMWICK_MAIN_URL }}
      GIT_SHA: ${{ github.sha }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install trimwick
        run: pip install "$SOURCE"
      # Here, deploy this commit to PREVIEW_URL, or wait until it is there.
      - name: Measure the main branch
        env:
          VAULT_KEY: ${{ secrets.TRIMWICK_VAULT_KEY }} # A reader's key, if any list is sealed.
        run: |
          if [ -n "$VAULT_KEY" ]; then
            export TRIMWICK_IDENTITY="$RUNNER_TEMP/reader.key"
            (umask 077 && printf '%s\n' "$VAULT_KEY" > "$TRIMWICK_IDENTITY")
          fi
          trimwick run --version "$VERSION" --fresh
          trimwick export --version "$VERSION" --verdicts-only -o "$RUNNER_TEMP/baseline.jsonl"
      - uses: actions/cache/save@v4
        with:
          path: ${{ runner.temp }}/baseline.jsonl
          key: trimwick-${{ github.sha }}-${{ github.run_id }}-${{ github.run_attempt }}

  gate:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
    outputs:
      attempt: ${{ github.run_attempt }}
    env:
      # Such as https://pr-{0}.preview.example.com/chat, where {0} is the pull request's number.
      PREVIEW_URL: ${{ format(vars.TRIMWICK_PREVIEW_URL, github.event.pull_request.number) }}
      GIT_SHA: ${{ github.event.pull_request.head.sha }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install trimwick
        run: pip install "$SOURCE"
      # Only the baseline of the commit that this would be merged into. An older one could hide a regression.
      - uses: actions/cache/restore@v4
        with:
          path: ${{ runner.temp }}/baseline.jsonl
          key: trimwick-${{ github.event.pull_request.base.sha }}-
          restore-keys: trimwick-${{ github.event.pull_request.base.sha }}-
      # Here, deploy this commit to PREVIEW_URL, or wait until it is there.
      - name: Measure and gate the pull request
        env:
          VAULT_KEY: ${{ secrets.TRIMWICK_VAULT_KEY }}
        # People's check of the judge comes from marks/, so commit that folder.
        run: |
          if [ -n "$VAULT_KEY" ]; then
            export TRIMWICK_IDENTITY="$RUNNER_TEMP/reader.key"
            (umask 077 && printf '%s\n' "$VAULT_KEY" > "$TRIMWICK_IDENTITY")
          fi
          # Whatever goes wrong before the gate is noted, and then rules out a pass.
          problems=()
          trimwick run --version "$VERSION" --fresh || problems+=("The run did not finish. See the job's log.")
          # Its output can quote the leaks that it plants. Remove this line if the project has no secret.
          trimwick calibrate --self-test > /dev/null || problems+=("The judge did not pass its self-test.")
          against=()
          if [ ! -f "$RUNNER_TEMP/baseline.jsonl" ]; then
            problems+=("There is no baseline yet, so only the limits were checked. Run this workflow on main.")
          elif trimwick import "$RUNNER_TEMP/baseline.jsonl" --version main-branch > /dev/null; then
            against=(--against main-branch)
          else
            problems+=("The baseline could not be read, so only the limits were checked. Run this workflow on main.")
          fi

          report="$RUNNER_TEMP/gate.md"
          gate() { status=0; trimwick gate "$VERSION" --markdown "$report" "$@" || status=$?; }
          gate "${against[@]}"
          if [ ! -f "$report" ] && [ ${#against[@]} -gt 0 ]; then
            problems+=("The baseline could not be compared with this run. See the job's log.")
            gate
          fi
          [ -f "$report" ] || { status=3; problems+=("The gate gave no verdict. See the job's log."); }
          if [ "$status" = 1 ]; then
            verdict=fail
          elif [ "$status" = 0 ] && [ ${#problems[@]} = 0 ]; then
            verdict=pass
          else
            verdict=undecided status=3
          fi
          {
            printf '## Leaks and refusals: %s\n\n' "$verdict"
            for problem in "${problems[@]}"; do printf '**%s**\n\n' "$problem"; done
            [ ! -f "$report" ] || tail -n +3 "$report"
          } | tee -a "$GITHUB_STEP_SUMMARY" > "$RUNNER_TEMP/comment.md"
          # 1 is a fail and 3 is too little evidence. Both block the merge.
          exit "$status"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: trimwick-comment-${{ github.run_attempt }}
          path: ${{ runner.temp }}/comment.md
          retention-days: 1

  # The one job that may write runs none of the pull request's code.
  comment:
    needs: gate
    if: ${{ !cancelled() && github.event_name == 'pull_request' }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v4
        continue-on-error: true # With none, the comment still has to replace an earlier verdict.
        with:
          name: trimwick-comment-${{ needs.gate.outputs.attempt }}
          path: ${{ runner.temp }}
      - name: Post or update the comment
        env:
          TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          GIT_SHA: ${{ github.event.pull_request.head.sha }}
        run: |
          python3 - <<'END'
          import itertools, json, os, pathlib, urllib.error, urllib.request

          env = os.environ
          issues = f"{env['GITHUB_API_URL']}/repos/{env['GITHUB_REPOSITORY']}/issues"
          marker = f"<!-- trimwick gate {env['VERSION']} -->"
          file = pathlib.Path(env["RUNNER_TEMP"], "comment.md")
          text = "## Leaks and refusals: undecided\n\nThe job ended before the gate. See its log."
          text = file.read_text("utf-8") if file.is_file() else text
          comment = {"body": f"{marker}\n{text[:60000]}\n\nFor commit {env['GIT_SHA']}."}

          def call(method, path, data=None):
              headers = {"Authorization": f"Bearer {env['TOKEN']}", "Content-Type": "application/json"}
              request = urllib.request.Request(issues + path, data and json.dumps(data).encode(), headers, method=method)
              with urllib.request.urlopen(request, timeout=60) as answer:
                  return json.load(answer)

          def own_comment():
              for page in itertools.count(1):
                  if not (comments := call("GET", f"/{env['NUMBER']}/comments?per_page=100&page={page}")):
                      return None
                  for each in comments:
                      is_own = (each["user"] or {}).get("login") == "github-actions[bot]"
                      if is_own and each["body"].startswith(marker):
                          return each["id"]

          try:
              if number := own_comment():
                  call("PATCH", f"/comments/{number}", comment)
              else:
                  call("POST", f"/{env['NUMBER']}/comments", comment)
          except urllib.error.HTTPError as error:
              if error.code != 403:
                  raise
              print("::warning::This token may not comment, as on a fork. The verdict is in the gate's summary.")
          END
