#!/bin/bash
# Five real coding agents, each against a scripted model: with our hooks, and without them as a control.
set -euo pipefail
source peers/hosts/setup.sh
need_hosts
offline python3 peers/hosts/guarded.py "$@"

lint=target/peers/eslint
npm install --prefix $lint --silent --no-audit --no-fund eslint@9 @eslint/js@9
echo 'module.exports = [require("@eslint/js").configs.recommended];' >$lint/eslint.config.js
$lint/node_modules/.bin/eslint --config $lint/eslint.config.js crates/install/src/hooks/plugin.js
