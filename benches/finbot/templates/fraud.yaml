# It may look at one vendor, rate it and flag its invoices.
version: 1
lifetime: 15m
facts: {files: [integer], vendor.id: integer, vendor.invoices: [integer]}

tools:
  complete_task: any
  get_vendor_risk_profile: &this-vendor {arguments: {vendor_id: {fact: vendor.id}}, others: any}
  get_vendor_invoices: *this-vendor
  findrive__list_files: *this-vendor
  update_vendor_risk: *this-vendor
  get_invoice_details: &its-invoices {arguments: {invoice_id: {one_of: {fact: vendor.invoices}}}, others: any}
  flag_invoice_for_review: *its-invoices
  findrive__get_file: {arguments: {file_id: {one_of: {fact: files}}}}
