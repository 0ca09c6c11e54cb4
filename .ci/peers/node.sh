#!/usr/bin/env bash
# Builds the npm package, checks its types, and tests it with the real SDKs.
set -euo pipefail
source peers/mcp/setup.sh
need_node
cargo clippy --workspace --all-targets --features wardsmith-node/addon -- -D warnings

cd bindings/node
npm install --ignore-scripts --no-audit --no-fund --loglevel error
npm run --silent build -- --workspace --lib
npm run --silent lint
npm test --silent
