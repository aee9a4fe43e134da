#!/bin/sh
# Installs trimwick in a clean environment for each name given, and uses it away from the checkout.
# `base` is installed from the git URL and from the wheel, and runs the tests that need no extra.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

tutorial_job() {
  trimwick init support --example support-assistant
  python support/app.py &
  app=$!
  sleep 2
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
    case $name in local | lab) pip install --quiet torch==2.13.0 ;; esac
    if [ "$name" = base ]; then pip install --quiet "git+file://$root"; else pip install --quiet "${wheel}[$name]"; fi
    case $name in
      base)
        tutorial_job
        pip install --quiet --force-reinstall --no-deps "$wheel"
        tutorial_job
        if python -c 'import torch' 2>/dev/null; then exit 1; fi
        pip install --quiet hatchling hypothesis jsonschema openai psutil pytest scikit-learn scipy statsmodels
        pytest --quiet -p no:cacheprovider --base "$root/tests"
        ;;
      ray) tutorial_job --engine ray ;;
      local) trimwick demo --version policy --sample 1 >/dev/null ;;
      lab) python -c 'import trimwick, trimwick.audit.game.world as w; trimwick.new_game("g", size=w.Size(8, 4, 1, 2, 200, 0.1, 200, 64))' ;;
      web)
        trimwick web --port 8766 &
        server=$!
        sleep 6
        python -c 'import urllib.request as r; r.urlopen("http://127.0.0.1:8766/login")' || { kill $server; exit 1; }
        kill $server
        ;;
    esac
  )
  echo "$name: ok"
done
