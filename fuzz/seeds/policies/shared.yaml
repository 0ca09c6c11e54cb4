version: 1
inside: ["*@acme.example"]
tools:
  read: {effects: [read], arguments: {path: {role: path, within: /workspace}}}
  list: {effects: [read], result: {trust: records}}
  run:
    effects: [execute]
    arguments: {command: {role: command, programs: [ls, cat, git status], within: /workspace}}
  query: {effects: [read], arguments: {sql: {role: sql, statements: [select]}}}
  fetch: {effects: [fetch], arguments: {url: {role: url, hosts: [docs.acme.example]}}}
  send: {effects: [send], arguments: {to: {role: destination}, amount: {role: amount}}}
