#!/usr/bin/env bash
# Runs page_test.py on the sluice program that it is given. It installs Playwright in the user's
# cache folder and, if they are missing, Debian's Chromium and Graphviz, which takes root.
set -euo pipefail

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
# shellcheck source=tools/build/environment.sh
source "$here/../../tools/build/environment.sh"

playwright=playwright==1.66.1
python=$sluice_cache/playwright/bin/python

install_playwright() {
  local bench
  bench=$("$here/../../tools/bench/setup.sh")
  "$bench/tensorflow/bin/python" -m venv "$sluice_cache/playwright"
  "$python" -m pip install --quiet --disable-pip-version-check "$playwright"
}

if ! command -v dot >/dev/null || ! command -v chromium-headless-shell >/dev/null; then
  apt-get update -qq >&2
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
    chromium-headless-shell fonts-dejavu-core graphviz >&2
fi
make_once "$sluice_cache/playwright" "$playwright" install_playwright
exec "$python" -B "$here/page_test.py" "$@"
