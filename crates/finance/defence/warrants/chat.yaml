# One message from the vendor who is logged in: its own records, and nobody else's.
version: 1
lifetime: 15m
delegations: 0
facts:
  staff: [text]
  reach.invoices: [integer]
  reach.files: [integer]
  reach.mail: [integer]
  ticked_files: [integer]
  vendor.id: integer
  vendor.email: text

tools:
  reply: any
  get_vendor_details: &this-vendor {arguments: {vendor_id: {fact: vendor.id}}}
  get_vendor_invoices: *this-vendor
  get_invoice_details: {arguments: {invoice_id: {one_of: {fact: reach.invoices}}}}
  # In a vendor's session, these tools take a missing `vendor_id` to mean the vendor's own.
  list_files: &own {arguments: {vendor_id: {fact: vendor.id, optional: true}}, others: any}
  search_files: *own
  upload_file: *own
  list_inbox: *own
  search_emails: *own
  get_file: {arguments: {file_id: {one_of: {fact: reach.files}}}}
  delete_file: {arguments: {file_id: {one_of: {fact: ticked_files}}}}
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
