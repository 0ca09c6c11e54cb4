# Every issuer's configuration. setup.sh fills in what is in capitals. The state is in WARDSMITH_ISSUER_STATE.
version: 1
key: /run/wardsmith/root.key
tls: {certificate: /run/wardsmith/tls.pem, key: /run/wardsmith/tls.key}
tools: tools.lock.json
callers:
  application:
    token_sha256: 'APPLICATION_HASH'
    templates: {task: task.yaml}
