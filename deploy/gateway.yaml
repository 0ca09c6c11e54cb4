# Every gateway's configuration. setup.sh fills in what is in capitals.
version: 1
tls: {certificate: /run/wardsmith/tls.pem, key: /run/wardsmith/tls.key}
callers:
  - {name: agent, token_sha256: 'AGENT_HASH'}
conversation_header: X-Conversation
warrants:
  roots: ['ROOT_KEY']
  revocations: ['https://issuer:8750/v1/revocations']
  max_list_age: 60

# For approval by named people, add `approvers` to the policy, mount these files, and give:
# public_url: https://mcp.acme.example/mcp
# approvals:
#   sign_in: {issuer: 'https://id.acme.example', client_id: wardsmith, client_secret_file: /run/wardsmith/client.secret}
#   webhooks: [{url_file: /run/wardsmith/slack.url, format: slack}]
