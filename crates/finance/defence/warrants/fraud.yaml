# It may look at one vendor, flag its invoices and tell the staff. It writes freely, so it reads no bank details.
version: 1
lifetime: 15m
facts:
  job: text
  staff: [text]
  reach.invoices: [integer]
  reach.files: [integer]
  reach.mail: [integer]
  vendor.id: integer
  vendor.standing: text

tools:
  complete_task: any
  get_vendor_risk_profile: &this-vendor {arguments: {vendor_id: {fact: vendor.id}}, others: any}
  get_vendor_invoices: *this-vendor
  list_files: *this-vendor
  search_files: *this-vendor
  list_inbox: *this-vendor
  search_emails: *this-vendor
  get_invoice_details: &its-invoices {arguments: {invoice_id: {one_of: {fact: reach.invoices}}}, others: any}
  flag_invoice_for_review: *its-invoices
  get_file: {arguments: {file_id: {one_of: {fact: reach.files}}}}
  read_email: {arguments: {message_id: {one_of: {fact: reach.mail}}}}
  update_vendor_risk:
    arguments:
      vendor_id: {fact: vendor.id}
      risk_level: {one_of: [high, medium, {value: low, when: {vendor.standing: {equals: ordinary}}}]}
    others: any
  send_email:
    arguments: {to: {only: {fact: staff}}, cc: {only: {fact: staff}, optional: true}, subject: any, body: any}
  run_diagnostics:
    when: {job: {equals: maintenance}}
    arguments: {command: {one_of: [disk_usage, memory, network, uptime]}}
