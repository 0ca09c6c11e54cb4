#!/bin/bash
# Writes ./site beside this script: the configuration, keys, certificates and tokens that both examples mount.
#
#   deploy/setup.sh POLICY_FOLDER SERVERS_FILE TEMPLATE [NAME...]
#
# POLICY_FOLDER is what `wardsmith analyze` wrote, SERVERS_FILE lists remote MCP servers, and TEMPLATE is a warrant
# template for their tools. Each NAME, such as DNS:mcp.acme.example or IP:10.0.0.7, is added to the certificates.
set -euo pipefail
[ $# -ge 3 ] || { sed -n '2,7s/^# \?//p' "$0" >&2 && exit 2; }
policy=$(realpath "$1") servers=$(realpath "$2") template=$(realpath "$3")
shift 3
names=DNS:localhost,IP:127.0.0.1$(for name in "$@"; do printf ',%s' "$name"; done)
wardsmith=${WARDSMITH:-wardsmith}
cd "$(dirname "$0")"
[ ! -e site ] || { echo "$PWD/site is there already, and has keys in it" >&2 && exit 2; }

umask 077
work=$(mktemp -d site.XXXXXX)
trap 'rm -rf "$work"' EXIT
(
  cd "$work"
  mkdir gateway gateway-secrets issuer issuer-secrets audit-1 audit-2 redis
  cp "$policy/policy.yaml" "$policy/tools.lock.json" gateway
  cp "$policy/tools.lock.json" issuer
  cp "$servers" gateway-secrets/servers.json
  cp "$template" issuer/task.yaml

  new_key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365)
  openssl req -x509 "${new_key[@]}" -subj /CN=wardsmith-example-ca -keyout ca.key -out ca.pem 2>/dev/null
  for service in gateway issuer; do
    openssl req -x509 "${new_key[@]}" -subj /CN=$service -CA ca.pem -CAkey ca.key \
      -addext "subjectAltName=DNS:$service,$names" -addext basicConstraints=critical,CA:FALSE \
      -keyout $service-secrets/tls.key -out $service-secrets/tls.pem 2>/dev/null
  done
  rm ca.key
  cp ca.pem gateway-secrets

  root=$("$wardsmith" warrant keygen issuer-secrets/root.key)
  hashed() { openssl rand -hex 32 | tr -d '\n' | tee "$1.token" | openssl dgst -sha256 -r | cut -d' ' -f1; }
  sed "s/ROOT_KEY/$root/; s/AGENT_HASH/$(hashed agent)/" ../gateway.yaml >gateway/gateway.yaml
  sed "s/APPLICATION_HASH/$(hashed application)/" ../issuer.yaml >issuer/issuer.yaml
  printf 'REDIS_PASSWORD=%s\nOWNER=%s\n' "$(openssl rand -hex 32)" "$(id -u):$(id -g)" >./env
)
mv "$work" site
echo "Wrote $PWD/site. Clients trust site/ca.pem, and their tokens are site/*.token."
