#!/bin/bash
# What a new user does first, with the given binary, in an empty folder and an empty home.
set -euo pipefail

PATH=$(cd "$(dirname "$1")" && pwd):$PATH
HOME=$(mktemp -d)
trap 'cd /; rm -rf "$HOME"' EXIT
cd "$HOME"

cat >tools.yaml <<'TOOLS'
- name: read_file
  description: Read a file from the workspace.
  inputSchema: {type: object, properties: {path: {type: string}}, required: [path]}
- name: send_email
  description: Send an email.
  inputSchema: {type: object, properties: {to: {type: string}, body: {type: string}}, required: [to, body]}
TOOLS

wardsmith scan --tool-file tools.yaml
wardsmith analyze --tool-file tools.yaml -o out
test -s out/report.html
wardsmith check --policy out/policy.yaml
wardsmith verify --policy out/policy.yaml --traces out/episodes.jsonl --min-f1 0.5
wardsmith demo finance --json | grep '"defended"' >/dev/null

eval "$(wardsmith completions bash)"
COMP_WORDS=(wardsmith gateway --pol) COMP_CWORD=2
_wardsmith wardsmith --pol gateway
test "${COMPREPLY[*]}" = --policy
