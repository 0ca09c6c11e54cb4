version: 1
facts: {limit: number, payee: text}
lifetime: 15m
single_use: true
tools:
  pay:
    arguments:
      amount: {at_least: 0, at_most: {fact: limit}}
      to: {glob: "*@acme.example"}
      path: {within: /workspace}
      host: {network: 10.0.0.0/8}
      link: {url: "https://*.acme.example/*"}
      line: {programs: [ls, cat]}
      tags: {only: [a, b], optional: true}
      note: {any_of: [{regex: "^[a-z]*$"}, {not: {one_of: [x, 1]}}]}
      size: {cel: "value > 0 && [1, 2].all(x, x < value)"}
