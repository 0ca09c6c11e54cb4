version: 1
facts: {limit: number, payee: text}
lifetime: 15m
single_use: true
tools:
  pay:
    arguments:
      amount: {at_least: 0, below: 100}
      to: {fact: payee}
      path: {within: /workspace/a}
      host: {network: 10.1.0.0/16}
      link: {url: "https://docs.acme.example/*"}
      line: {programs: [ls]}
      tags: {only: [a], optional: true}
      note: {any_of: [{regex: "^[a-z]*$"}, {not: {one_of: [x, 1]}}]}
      size: {cel: "value > 0 && [1, 2].all(x, x < value)"}
