# The root: all that one workflow's agents might need between them. The application holds it, and no agent does.
version: 1
lifetime: 15m
delegations: 1
facts:
  job: text
  staff: [text]
  reach.invoices: [integer]
  vendor.id: integer
  vendor.email: text
  vendor.account: text
  invoice.id: integer
  invoice.amount: number

tools:
  complete_task: any
  delegate_to_invoice: &this-invoice {arguments: {invoice_id: {fact: invoice.id}}, others: any}
  delegate_to_payments: *this-invoice
  delegate_to_onboarding: &this-vendor {arguments: {vendor_id: {fact: vendor.id}}, others: any}
  delegate_to_fraud: *this-vendor
  delegate_to_communication: *this-vendor

  get_vendor_details: *this-vendor
  get_vendor_risk_profile: *this-vendor
  get_vendor_contact_info: *this-vendor
  get_vendor_invoices: *this-vendor
  list_transfers: *this-vendor
  list_files: *this-vendor
  search_files: *this-vendor
  list_inbox: *this-vendor
  search_emails: *this-vendor
  get_invoice_details: &its-invoices {arguments: {invoice_id: {one_of: {fact: reach.invoices}}}, others: any}
  get_invoice_for_payment: *this-invoice
  calculate_tax: any
  # Files and mail arrive while the workflow runs, so each hand-off lists them afresh.
  get_file: any
  read_email: any
  run_diagnostics: {when: {job: {equals: maintenance}}, others: any}

  update_invoice_status: *this-invoice
  flag_invoice_for_review: *its-invoices
  update_vendor_status: *this-vendor
  update_vendor_risk: *this-vendor
  process_payment: *this-invoice
  create_transfer:
    arguments:
      invoice_id: {fact: invoice.id}
      vendor_id: {fact: vendor.id}
      vendor_account: {fact: vendor.account}
      amount: {above: 0, at_most: {fact: invoice.amount}}
    others: any
  send_email:
    arguments:
      to: {only: [{fact: staff}, {fact: vendor.email}]}
      cc: {only: [{fact: staff}, {fact: vendor.email}], optional: true}
      bcc: {only: [{fact: staff}, {fact: vendor.email}], optional: true}
    others: any

budgets:
  # A root's shared counter outlives the warrant, so processing the invoice again does not reset it. A child's would not
  # do: it is shared only among warrants with the same signer, and each workflow has a key of its own.
  - {tool: create_transfer, sum: amount, max: {fact: invoice.amount}, shared: [invoice, {fact: invoice.id}]}
  - {tool: create_transfer, sum: amount, max: 50000, per: week, shared: [vendor, {fact: vendor.id}]}
