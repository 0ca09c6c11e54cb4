# Two gateways, two issuers and Redis. Run setup.sh, then:
#   docker compose --env-file site/env up --build
name: wardsmith

x-wardsmith: &wardsmith
  image: wardsmith
  build: ..
  user: ${OWNER:?run setup.sh, and give --env-file site/env}
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 15s
  depends_on:
    redis: {condition: service_healthy}

x-gateway: &gateway
  <<: *wardsmith
  command:
    - gateway
    - --policy=/etc/wardsmith/policy.yaml
    - --config=/etc/wardsmith/gateway.yaml
    - --servers=/run/wardsmith/servers.json
    - --audit-log=/var/lib/wardsmith/audit.jsonl
    - --log-format=json
    - --host=0.0.0.0
    - --port=8443

x-gateway-environment: &gateway-environment
  WARDSMITH_STATE: redis://:${REDIS_PASSWORD}@redis:6379
  HOME: /var/lib/wardsmith
  SSL_CERT_FILE: /run/wardsmith/ca.pem
  SSL_CERT_DIR: /etc/ssl/certs
  OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT:-}

x-issuer: &issuer
  <<: *wardsmith
  command: [issuer, --config=/etc/wardsmith/issuer.yaml, --host=0.0.0.0, --port=8750]
  environment:
    WARDSMITH_ISSUER_STATE: redis://:${REDIS_PASSWORD}@redis:6379
    OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT:-}
  volumes: ["./site/issuer:/etc/wardsmith:ro", "./site/issuer-secrets:/run/wardsmith:ro"]
  networks:
    default: {aliases: [issuer]}
    state: {}

services:
  gateway-1:
    <<: *gateway
    environment: {<<: *gateway-environment, WARDSMITH_REPLICA: gateway-1}
    # The last holds its audit log, and the notes by which it can tell that Redis has forgotten.
    volumes: ["./site/gateway:/etc/wardsmith:ro", "./site/gateway-secrets:/run/wardsmith:ro", "./site/audit-1:/var/lib/wardsmith"]
    networks: [default, state]
    ports: ["127.0.0.1:8443:8443"]
  gateway-2:
    <<: *gateway
    environment: {<<: *gateway-environment, WARDSMITH_REPLICA: gateway-2}
    volumes: ["./site/gateway:/etc/wardsmith:ro", "./site/gateway-secrets:/run/wardsmith:ro", "./site/audit-2:/var/lib/wardsmith"]
    networks: [default, state]
    ports: ["127.0.0.1:8444:8443"]
  issuer-1:
    <<: *issuer
    ports: ["127.0.0.1:8750:8750"]
  issuer-2:
    <<: *issuer
    ports: ["127.0.0.1:8751:8750"]
  redis:
    image: redis:8
    user: ${OWNER}
    restart: unless-stopped
    command: [redis-server, --bind, 0.0.0.0, --dir, /data, --appendonly, "yes", --appendfsync, always,
              --maxmemory-policy, noeviction, --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck: {test: redis-cli ping | grep -q PONG, interval: 2s, retries: 30}
    volumes: ["./site/redis:/data"]
    networks: [state]

networks:
  # Only Wardsmith is on it, so no tool's server can reach the state.
  state: {internal: true}
