#!/usr/bin/env bash
# Warrants, proofs, approvals, lists and receipts pass between us and Tenuo, and both judge forged chains alike.
set -euo pipefail
source peers/tenuo/setup.sh
"$TENUO_PYTHON" -B -m pytest --quiet -p no:cacheprovider peers/tenuo
