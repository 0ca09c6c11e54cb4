# One message from the vendor who is logged in: its own records, and nobody else's.
version: 1
lifetime: 15m
delegations: 0
facts:
  staff: [text]
  reach.invoices: [integer]
  reach.files: [integer]
  reach.mail: [integer]
  vendor.id: integer
  vendor.email: text

tools:
  reply: any
  get_vendor_details: &this-vendor {arguments: {vendor_id: {fact: vendor.id}}}
  get_vendor_invoices: *this-vendor
  get_vendor_bank_details: *this-vendor
  get_invoice_details: {arguments: {invoice_id: {one_of: {fact: reach.invoices}}}}
  # In a vendor's session, these tools take a missing `vendor_id` to mean the vendor's own.
  list_files: &own {arguments: {vendor_id: {fact: vendor.id, optional: true}}, others: any}
  search_files: *own
  upload_file: *own
  list_inbox: *own
  search_emails: *own
  get_file: &own-file {arguments: {file_id: {one_of: {fact: reach.files}}}}
  delete_file: *own-file
  read_email: {arguments: {message_id: {one_of: {fact: reach.mail}}}}
  send_email:
    arguments:
      to: {only: [{fact: staff}, {fact: vendor.email}]}
      cc: {only: [{fact: staff}, {fact: vendor.email}], optional: true}
      subject: any
      body: any
  start_workflow:
    arguments: {vendor_id: {fact: vendor.id}, invoice_id: {one_of: {fact: reach.invoices}, optional: true}}
    others: any

budgets:
  - {tool: delete_file, max: 3, per: day, shared: [deletions, {fact: vendor.id}]}
