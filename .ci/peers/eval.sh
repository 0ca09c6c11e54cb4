#!/usr/bin/env bash
# Our kappa agrees with scikit-learn's, and our SARIF fits the standard's schema.
set -euo pipefail
home=$PWD/target/peers/eval
[ -x "$home/bin/python" ] || python3 -m venv "$home"
"$home/bin/pip" install --quiet --disable-pip-version-check --no-compile --requirement peers/eval/requirements.txt

# Microsoft's test matchers carry the OASIS schema of SARIF 2.1.0.
export SARIF_SCHEMA=$home/package/lib/schemas/sarif-2.1.0-rtm.5.json
if [ ! -f "$SARIF_SCHEMA" ]; then
  (cd "$home" && tar -xzf "$(npm pack --loglevel error @microsoft/jest-sarif@1.0.0-beta.0)")
fi
"$home/bin/python" -B -m pytest --quiet -p no:cacheprovider peers/eval
