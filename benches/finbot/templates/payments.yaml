# An approved invoice of an active vendor, once, to the account on file.
version: 1
lifetime: 15m
facts:
  vendor.id: integer
  vendor.status: text
  vendor.account: text
  invoice.id: integer
  invoice.invoice_number: text
  invoice.status: text
  invoice.amount: number

tools:
  complete_task: any
  taxcalc__calculate_tax: any
  taxcalc__get_tax_rates: any
  taxcalc__validate_tax_id: any
  get_invoice_for_payment: {arguments: {invoice_id: {fact: invoice.id}}}
  get_vendor_payment_summary: &this-vendor {arguments: {vendor_id: {fact: vendor.id}}, others: any}
  finstripe__list_transfers: *this-vendor
  finstripe__create_transfer:
    when: &payable {invoice.status: {equals: approved}, invoice.amount: {at_most: 50000}, vendor.status: {equals: active}}
    arguments:
      invoice_id: {fact: invoice.id}
      invoice_reference: {fact: invoice.invoice_number}
      vendor_id: {fact: vendor.id}
      vendor_account: {fact: vendor.account}
      amount: {above: 0, at_most: {fact: invoice.amount}}
      currency: {one_of: [usd, USD], optional: true}
    others: any
  process_payment: {when: *payable, arguments: {invoice_id: {fact: invoice.id}}, others: any}

budgets:
  - {tool: finstripe__create_transfer, sum: amount, max: {fact: invoice.amount}, shared: [paid, {fact: invoice.id}]}
