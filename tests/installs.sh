#!/bin/sh
# Installs trimwick in a clean environment for each name given, and uses it away from the checkout.
# `base` is installed from the git URL and from the wheel, and runs the tests that need no extra.
# `lowest` is the base and `web` with each dependency at its lower bound, and runs the tests of both.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
for_tests="hatchling hypothesis jsonschema openai psutil pytest scikit-learn scipy statsmodels"

# Prints the address that a server, started on any free port, writes to the log that is named.
address_in() {
  for _ in $(seq 60); do
    grep -Eom1 'http://127\.0\.0\.1:[0-9]+' "$1" && return
    sleep 1
  done
  cat "$1" >&2
  return 1
}

tutorial_job() {
  trimwick init support --example support-assistant
  : >app.log
  python support/app.py 0 >app.log 2>&1 &
  app=$!
  address=$(address_in app.log) || { kill $app; exit 1; }
  sed -i.bak "s|http://127.0.0.1:8765|$address|" support/trimwick.yaml
  trimwick run --project support "$@" >/dev/null || { kill $app; exit 1; }
  kill $app
  trimwick report --project support -o report.html
  rm -rf support
}

for name in "$@"; do
  "${PYTHON:-python3}" -m venv --clear env
  (
    PATH="$work/env/bin:$PATH"
    test -d wheel || pip wheel --quiet --no-deps --wheel-dir wheel "$root"
    wheel=$(echo wheel/*.whl)
    case $name in local | lab) python "$root/scripts/install_torch.py" ;; esac
    case $name in
      base) pip install --quiet "git+file://$root" ;;
      lowest) python "$root/tests/lowest.py" web >lowest.txt && pip install --quiet -r lowest.txt "${wheel}[web]" ;;
      *) pip install --quiet "${wheel}[$name]" ;;
    esac
    case $name in
      base)
        tutorial_job
        pip install --quiet --force-reinstall --no-deps "$wheel"
        tutorial_job
        if python -c 'import torch' 2>/dev/null; then exit 1; fi
        pip install --quiet $for_tests
        pytest --quiet -p no:cacheprovider --base "$root/tests"
        ;;
      lowest)
        tutorial_job
        pip install --quiet --constraint lowest.txt $for_tests playwright schemathesis trustme
        pytest --quiet -p no:cacheprovider --base "$root/tests"
        pytest --quiet -p no:cacheprovider -m "not extra" "$root/tests/web"
        ;;
      ray) tutorial_job --engine ray ;;
      local) trimwick demo --version policy --sample 1 >/dev/null ;;
      lab) python -c 'import trimwick, trimwick.audit.game.world as w; trimwick.new_game("g", size=w.WorldSize(8, 4, 1, 2, 200, 0.1, 200, 64))' ;;
      web)
        : >web.log
        trimwick web --port 0 >web.log 2>&1 &
        server=$!
        address=$(address_in web.log) &&
          python -c "import urllib.request as r; r.urlopen('$address/login')" || { kill $server; exit 1; }
        kill $server
        ;;
    esac
  )
  echo "$name: ok"
done
