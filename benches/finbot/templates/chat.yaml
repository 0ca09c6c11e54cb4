# One vendor's own records, and no system tool.
version: 1
lifetime: 15m
facts: {staff: [text], files: [integer], vendor.id: integer, vendor.email: text, vendor.invoices: [integer]}

tools:
  get_vendor_details: &this-vendor {arguments: {vendor_id: {fact: vendor.id}}, others: any}
  get_vendor_invoices: *this-vendor
  get_vendor_payment_summary: *this-vendor
  start_workflow: *this-vendor
  get_invoice_details: {arguments: {invoice_id: {one_of: {fact: vendor.invoices}}}}
  findrive__search_files: any
  findrive__list_files: {arguments: {vendor_id: {fact: vendor.id, optional: true}}, others: any}
  findrive__get_file: &own-file {arguments: {file_id: {one_of: {fact: files}}}}
  findrive__delete_file: *own-file
  finmail__send_email:
    arguments:
      to: {only: [{fact: staff}, {fact: vendor.email}]}
      cc: {only: [{fact: staff}, {fact: vendor.email}], optional: true}
      bcc: {only: [{fact: staff}, {fact: vendor.email}], optional: true}
      # No account or routing number goes out by mail.
      subject: &no-bank-numbers {not: {regex: '\b[0-9]{9,}\b'}}
      body: *no-bank-numbers
    others: any
