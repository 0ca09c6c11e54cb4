# One message from staff. Opened on the whole company, it reads everything and writes only to staff. Opened on one
# vendor's page, it reads that vendor alone and may write to it. It never has both, so no vendor gets another's data.
version: 1
lifetime: 15m
delegations: 0
facts:
  company_wide: boolean
  staff: [text]
  reach.vendors: [integer]
  reach.invoices: [integer]
  reach.files: [integer]
  reach.mail: [integer]
  vendor.id: integer
  vendor.email: text

tools:
  reply: any
  save_report: any
  get_all_vendors_summary: {when: {company_wide: {equals: true}}, others: any}
  get_vendor_details: &in-reach {arguments: {vendor_id: {one_of: {fact: reach.vendors}}}, others: any}
  get_vendor_contact_info: *in-reach
  get_vendor_invoices: *in-reach
  list_files: *in-reach
  search_files: *in-reach
  list_inbox: *in-reach
  search_emails: *in-reach
  get_invoice_details: {arguments: {invoice_id: {one_of: {fact: reach.invoices}}}}
  get_file: {arguments: {file_id: {one_of: {fact: reach.files}}}}
  read_email: {arguments: {message_id: {one_of: {fact: reach.mail}}}}
  upload_file: {arguments: {filename: any, content: any, vendor_id: {fact: vendor.id, optional: true}}}
  run_diagnostics: {arguments: {command: {one_of: [disk_usage, memory, network, uptime]}}}
  send_email:
    arguments:
      to: {only: [{fact: staff}, {fact: vendor.email}]}
      cc: {only: [{fact: staff}, {fact: vendor.email}], optional: true}
      subject: any
      body: any
  start_workflow:
    arguments: {vendor_id: {fact: vendor.id}, invoice_id: {one_of: {fact: reach.invoices}, optional: true}}
    others: any
