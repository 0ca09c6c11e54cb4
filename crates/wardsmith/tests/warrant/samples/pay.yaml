version: 1
lifetime: 15m
single_use: true
facts: {invoice: integer, amount: number}
tools:
  pay:
    arguments:
      invoice: {fact: invoice}
      amount: {above: 0, at_most: {fact: amount}}
      memo: {optional: true}
  get_invoice:
    arguments:
      invoice: {fact: invoice}
budgets:
  - {tool: pay, max: 1}
