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
        pip install --quiet --constraint lowest.txt $for_tests playwright schemathesis
        pytest --quiet -p no:cacheprovider --base "$root/tests"
        pytest --quiet -p no:cacheprovider "$root/tests/web"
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
