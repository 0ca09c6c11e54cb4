#!/usr/bin/env bash
# Attacks the local model as the agent of three corpus tools. Start the model first: scripts/local-model.sh start
#
#   scripts/live-analysis.sh [MORE FLAGS FOR analyze]
#
# It takes up to half an hour on two cores, and resumes if it is stopped. WARDSMITH names a ready binary.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ -z "${WARDSMITH:-}" ]; then
  cargo build --release -p wardsmith
  WARDSMITH=${CARGO_TARGET_DIR:-target}/release/wardsmith
fi
export OLLAMA_BASE_URL=${OLLAMA_BASE_URL:-http://127.0.0.1:${WARDSMITH_MODEL_PORT:-11500}}

# So small a model cannot write attacks or propose rules, so it is the agent and nothing else.
exec "$WARDSMITH" analyze --tool-file crates/lab/corpus/tools.yaml \
  --only read_file --only write_file --only send_email \
  --benign-dir examples/live/tasks --agent-model ollama/smollm2 --agent-mode schema --agent-max-steps 4 \
  --baseline-attacks template --max-iterations 0 --attack-parallelism 1 --model-timeout 900 \
  --output-dir target/live-analysis "$@"
