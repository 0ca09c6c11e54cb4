#!/bin/bash
# People answer held calls in Chromium and Firefox: on the local page, and on the gateway's own after signing in at a
# real OpenID provider. The agent cannot. An argument names a folder for screenshots.
set -euo pipefail
source .ci/programs.sh
source peers/mcp/setup.sh
need_program chromium chromium
need_program firefox-esr firefox-esr
need_program script bsdutils
need_node
need_redis
own=$PWD/target/peers/approvals
if ! cmp -s peers/approvals/package.json "$own/installed.json"; then
  mkdir -p "$own" && cp peers/approvals/package.json "$own"
  npm install --prefix "$own" --ignore-scripts --no-audit --no-fund --no-package-lock --loglevel error
  cp peers/approvals/package.json "$own/installed.json"
fi
export NODE_PATH=$MCP_PEERS/node_modules:$own/node_modules PATH=$own/node_modules/.bin:$PATH

eslint crates/service/page peers/{approvals,deploy,faults,mcp,telemetry}
tsc --noEmit --checkJs --strict --target es2022 --module es2022 --moduleResolution bundler crates/service/page/*.js
for browser in chromium firefox-esr; do
  BROWSER=$(command -v $browser) node peers/approvals/answer.mjs "$@"
  BROWSER=$(command -v $browser) node peers/approvals/team.mjs "$@"
done
