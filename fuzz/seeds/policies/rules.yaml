version: 1
prompt: untrusted
capabilities: {exec: deny}
secrets: {paths: ["**/.ssh/**", "!*.pub"], detect: [keys]}
classes:
  cards: {tools: read, pattern: '\d{16}', to: "*.acme.example"}
tools:
  read: &read {effects: read, uses: filesystem, arguments: {path: {role: path, origin: seen}}}
  send:
    effects: [send, pay]
    intent: {verbs: [send], nouns: [mail]}
    arguments: {to: {role: destination}, amount: {role: amount}}
    result: {trust: receipt, fields: {id: trusted}}
rules:
  - {id: keys, tool: read, when: {path: {glob: "**/*.pem", not: {regex: "^/tmp"}}}, action: deny}
  - {id: large, tool: send, when: {amount: {above: 1e3, at_most: 5000}}, after: read, action: ask}
  - {id: local, reaches: {internal: true}, action: audit}
budgets:
  - {id: daily, tool: send, sum: amount, max: 2500.50, each: to, per: day}
