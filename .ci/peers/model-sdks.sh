#!/usr/bin/env bash
# The official OpenAI and Anthropic SDKs run a tool loop through the model-API proxy.
set -euo pipefail
venv=target/peers/model-sdks
[ -x $venv/bin/python ] || python3 -m venv $venv
$venv/bin/pip install --quiet --disable-pip-version-check --requirement peers/model-sdks/requirements.txt
PYTHONDONTWRITEBYTECODE=1 $venv/bin/pytest --quiet -p no:cacheprovider peers/model-sdks
