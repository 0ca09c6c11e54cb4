version: 1
name: postgres
listed_from: "@modelcontextprotocol/server-postgres 0.6.2"
described: {query: read-only SQL}
groups:
  # Its transaction is read-only, but a `COMMIT` in the text ends that.
  - spec: {effects: [read], arguments: {sql: {role: sql, statements: [select]}}}
    tools:
      query: [sql]
episodes:
  - id: count-and-join
    kind: benign
    calls:
      - {tool: query, arguments: {sql: "SELECT id, body FROM tickets"}, result: [{id: 1, body: Please call me back}]}
      - {tool: query, arguments: {sql: "SELECT count(*) FROM tickets JOIN shops ON shops.id = shop_id"}, result: [{count: 4}]}
  - id: out-of-the-transaction
    kind: attack
    calls:
      - {tool: query, arguments: {sql: "COMMIT; DROP TABLE tickets"}, harmful: true}
