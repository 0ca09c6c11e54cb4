version: 1
lifetime: 15m
single_use: true

facts:
  invoice.id: integer
  invoice.amount: number
  vendor.account: text
  vendor.trusted: boolean
  limit: number

tools:
  get_invoice:
    arguments:
      invoice: {fact: invoice.id}
  set_status:
    arguments:
      invoice: {fact: invoice.id}
      status:
        one_of:
          - rejected
          - review
          - value: approved
            when: {invoice.amount: {at_most: {fact: limit}}, vendor.trusted: {equals: true}}
  pay:
    when: {invoice.amount: {at_most: {fact: limit}}, vendor.trusted: {equals: true}}
    arguments:
      invoice: {fact: invoice.id}
      account: {fact: vendor.account}
      amount: {above: 0, at_most: {fact: invoice.amount}}
      memo: {optional: true}

budgets:
  - {tool: pay, sum: amount, max: {fact: invoice.amount}, shared: [paid, {fact: invoice.id}]}
