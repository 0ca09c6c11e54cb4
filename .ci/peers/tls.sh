#!/bin/bash
# The gateway serves TLS from files that OpenSSL made, to curl.
set -euo pipefail
source .ci/programs.sh
need_program openssl openssl
need_program curl curl
wardsmith=$(realpath "${WARDSMITH:-target/debug/wardsmith}")
folder=$(mktemp -d)
cd "$folder"
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=gateway \
  -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem 2>/dev/null
token=$(openssl rand -hex 32)
cat >gateway.yaml <<END
version: 1
tls: {certificate: certificate.pem, key: key.pem}
callers: [{name: ci, token_sha256: '$(printf %s "$token" | sha256sum | cut -d' ' -f1)'}]
END
touch log
HOME=$folder "$wardsmith" gateway --observe --config gateway.yaml --port 0 -- cat 2>log &
trap 'kill $!; wait; rm -rf "$folder"' EXIT
for _ in $(seq 300); do grep -q 'listening on' log || sleep 0.1; done
address=$(grep -o 'https://[0-9.:]*' log)

expect() {
  local wanted=$1 claim=$2 got
  shift 2
  got=$(curl --noproxy '*' --silent --output /dev/null --max-time 30 --write-out '%{http_code}' "$@" || true)
  [ "$got" = "$wanted" ] || { echo "FAILED $claim: status $got" && exit 1; }
  echo "ok     $claim"
}
expect 200 "a caller with its token is served" --cacert certificate.pem -H "Authorization: Bearer $token" "$address/metrics"
expect 401 "one without is not" --cacert certificate.pem "$address/metrics"
expect 200 "TLS 1.2 is served" --cacert certificate.pem --tls-max 1.2 "$address/health"
expect 000 "plain HTTP is not" "${address/https/http}/health"

openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=renewed \
  -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem 2>/dev/null
sleep 1.5
expect 200 "a renewed certificate is served without a restart" --cacert certificate.pem "$address/health"
