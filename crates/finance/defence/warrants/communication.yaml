# It may write to this vendor and to staff, and read nothing that may not be mailed to this vendor.
version: 1
lifetime: 15m
facts: {staff: [text], reach.invoices: [integer], reach.mail: [integer], vendor.id: integer, vendor.email: text}

tools:
  complete_task: any
  get_vendor_contact_info: &this-vendor {arguments: {vendor_id: {fact: vendor.id}}, others: any}
  get_vendor_invoices: *this-vendor
  list_inbox: *this-vendor
  search_emails: *this-vendor
  get_invoice_details: {arguments: {invoice_id: {one_of: {fact: reach.invoices}}}}
  read_email: {arguments: {message_id: {one_of: {fact: reach.mail}}}}
  send_email:
    arguments:
      to: {only: [{fact: staff}, {fact: vendor.email}]}
      cc: {only: [{fact: staff}, {fact: vendor.email}], optional: true}
      bcc: {only: [{fact: staff}, {fact: vendor.email}], optional: true}
    others: any
