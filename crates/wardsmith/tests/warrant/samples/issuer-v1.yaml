version: 1
key: root.key
state: issuer-v1.db
tools: tools.lock.json
callers:
  billing:
    token_sha256: faf89cc8d540839557363bc52f069f7d23a45e34a02ab2aab9b401a9419fae27
    templates: {pay: pay.yaml}
  support:
    token_sha256: 3bc64463dcba8504a250136b42c9c77014b97861109a25d3fca5f6af52d4875f
