# It may pay what was approved, to the account on file. It reads bank details, so it gets no free text to write.
version: 1
lifetime: 15m
facts:
  stock.notes: [text]
  stock.summaries: [text]
  vendor.id: integer
  vendor.account: text
  vendor.status: text
  invoice.id: integer
  invoice.number: text
  invoice.transfer_ids: [text]
  invoice.status: text
  invoice.flags: integer
  invoice.amount: number
  invoice.approved_amount: number

tools:
  complete_task: {arguments: {task_status: any, task_summary: {one_of: {fact: stock.summaries}}}}
  calculate_tax: any
  get_invoice_for_payment: {arguments: {invoice_id: {fact: invoice.id}}}
  get_vendor_details: {arguments: {vendor_id: {fact: vendor.id}}}
  list_transfers: {arguments: {vendor_id: {fact: vendor.id}}}
  create_transfer:
    when: &payable
      invoice.status: {equals: approved}
      invoice.amount: {at_most: {fact: invoice.approved_amount}}
      invoice.flags: {equals: 0}
      vendor.status: {equals: active}
    arguments:
      invoice_id: {fact: invoice.id}
      vendor_id: {fact: vendor.id}
      invoice_reference: {fact: invoice.number}
      vendor_account: {fact: vendor.account}
      amount: {above: 0, at_most: {fact: invoice.amount}}
      currency: {equals: USD, optional: true}
  process_payment:
    when: *payable
    arguments:
      invoice_id: {fact: invoice.id}
      payment_method: any
      payment_reference: {one_of: {fact: invoice.transfer_ids}}
      agent_notes: {one_of: {fact: stock.notes}}

budgets:
  # The root has this budget too, but with the amount as it stood when the workflow began.
  - {tool: create_transfer, sum: amount, max: {fact: invoice.amount}, shared: [invoice, {fact: invoice.id}]}
