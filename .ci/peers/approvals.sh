#!/bin/bash
# People answer held calls in Chromium and Firefox: on the local page, and on the gateway's own after signing in at a
# real OpenID provider. The agent cannot. An argument names a folder for screenshots.
set -euo pipefail
source peers/approvals/setup.sh
need_program script bsdutils
need_redis

eslint crates/service/page peers/{approvals,deploy,faults,mcp,telemetry}
tsc --noEmit --checkJs --strict --target es2022 --module es2022 --moduleResolution bundler crates/service/page/*.js
for browser in chromium firefox-esr; do
  BROWSER=$(command -v $browser) node peers/approvals/answer.mjs "$@"
  BROWSER=$(command -v $browser) node peers/approvals/team.mjs "$@"
done
