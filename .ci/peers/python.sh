#!/usr/bin/env bash
# Builds the wheel, checks its types, and tests it as installed: alone, and with the real frameworks.
set -euo pipefail
source peers/mcp/setup.sh
need_redis
package=$PWD/bindings/python venv=$PWD/target/peers/python wheels=$PWD/target/peers/wheels
[ -x "$venv/bin/python" ] || python3 -m venv "$venv"
export PATH=$venv/bin:$PATH PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONDONTWRITEBYTECODE=1
pip install --quiet --requirement "$package/tests/requirements.txt"

rm -rf "$wheels"
maturin build --profile dev --manifest-path "$package/Cargo.toml" --out "$wheels"
cargo clippy --workspace --all-targets --features wardsmith-python/extension -- -D warnings
WARDSMITH_WHEEL=$(echo "$wheels"/*.whl)
export WARDSMITH_WHEEL
pip install --quiet --force-reinstall --no-deps "$WARDSMITH_WHEEL"

cd "$venv"
mypy --strict "$package/python/wardsmith"
python -m mypy.stubtest wardsmith._native
pytest --quiet -p no:cacheprovider "$package/tests"
