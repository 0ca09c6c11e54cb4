version: 1
callers:
  - name: editor
    token_sha256: 43dd47c3c09b91fa6c62f8227abd0a3958c608f5b8b477adc042d963af6dc84b
  - name: nightly
    token_sha256: c30df0983cfe4b0590cb4f9d9af5c8a47d53fcaec7a7c3650625d6b175cad0d3
    policy: policy/nightly.yaml
conversation_header: X-Conversation
limits:
  requests_per_second: 500
