# shellcheck shell=bash
# Sourced from the repository's root. Installs Tenuo, and names its environment's interpreter in $TENUO_PYTHON.

TENUO_PYTHON=$PWD/target/peers/tenuo/bin/python
[ -x "$TENUO_PYTHON" ] || python3 -m venv target/peers/tenuo
"$TENUO_PYTHON" -m pip install --quiet --disable-pip-version-check --requirement peers/tenuo/requirements.txt
