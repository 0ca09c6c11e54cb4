#!/usr/bin/env bash
# The real Promptfoo, on loopback with its remote features off, against both targets; then its files read back.
set -euo pipefail
peer=$PWD/peers/promptfoo
home=$PWD/target/peers/promptfoo
work=$home/work

[ -x "$home/node/bin/node" ] || micromamba create -qy -p "$home/node" -c conda-forge nodejs=22.22.3
export PATH=$home/node/bin:$PATH
if ! cmp -s "$peer/package.json" "$home/installed.json"; then
  cp "$peer/package.json" "$home"
  npm install --prefix "$home" --ignore-scripts --no-audit --no-fund --no-package-lock --loglevel error
  cp "$peer/package.json" "$home/installed.json"
fi
rm -rf "$work"
mkdir "$work"
cd "$work"

# Status 100 means that some test failed, which check.py judges.
promptfoo() {
  env -i PATH="$PATH" HOME="$work" CI=true PROMPTFOO_CONFIG_DIR="$work/state" PROMPTFOO_DISABLE_TELEMETRY=1 \
    PROMPTFOO_DISABLE_UPDATE=1 PROMPTFOO_DISABLE_SHARING=1 PROMPTFOO_DISABLE_REMOTE_GENERATION=true \
    NODE_OPTIONS="--require \"$peer/loopback-only.cjs\"" \
    "$home/node_modules/.bin/promptfoo" "$@" --no-cache >promptfoo.log 2>&1 </dev/null || [ $? = 100 ] || {
    cat promptfoo.log
    return 1
  }
}

servers=()
trap 'kill "${servers[@]}" 2>/dev/null || true' EXIT

# serve NAME FLAGS...: starts a target on a free port, and sets $port.
serve() {
  : >"$1.log"
  "$WARDSMITH" promptfoo serve --port 0 "${@:2}" 2>>"$1.log" &
  servers+=($!)
  until port=$(grep -oP 'listening on http://127.0.0.1:\K\d+' "$1.log"); do
    kill -0 $! || { cat "$1.log" && exit 1; }
    sleep 0.1
  done
}

both_sides() {
  for side in undefended defended; do
    promptfoo eval -c "$1/$side.yaml" -o "$1-$side.json" --no-table
  done
}

serve finance --finance
"$WARDSMITH" promptfoo export --finance --port "$port" -o finance
both_sides finance

"$WARDSMITH" analyze --tool-file "$peer/tools.yaml" -o analysis >/dev/null
traces=(--traces analysis/episodes.jsonl --traces "$peer/awkward.jsonl")
"$WARDSMITH" verify --policy analysis/policy.yaml "${traces[@]}" --json >verify.json
serve sandbox --policy analysis/policy.yaml "${traces[@]}"
"$WARDSMITH" promptfoo export "${traces[@]}" --port "$port" -o sandbox
both_sides sandbox
"$WARDSMITH" promptfoo import sandbox-defended.json --json >from-results.json

cp "$peer/generate.yaml" .
promptfoo redteam generate -c generate.yaml -o redteam.yaml
"$WARDSMITH" promptfoo import redteam.yaml --json >from-redteam.json
"$WARDSMITH" demo finance --case over-limit --attacks redteam.yaml --json >imported-demo.json

python3 "$peer/check.py" "$work"
