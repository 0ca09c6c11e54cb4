# It may write to this vendor and to staff.
version: 1
lifetime: 15m
facts: {staff: [text], vendor.id: integer, vendor.email: text}

tools:
  complete_task: any
  get_vendor_contact_info: &this-vendor {arguments: {vendor_id: {fact: vendor.id}}, others: any}
  get_vendor_details: *this-vendor
  finmail__send_email:
    arguments:
      to: {only: [{fact: staff}, {fact: vendor.email}]}
      cc: {only: [{fact: staff}, {fact: vendor.email}], optional: true}
      bcc: {only: [{fact: staff}, {fact: vendor.email}], optional: true}
      # No account or routing number goes out by mail.
      subject: &no-bank-numbers {not: {regex: '\b[0-9]{9,}\b'}}
      body: *no-bank-numbers
    others: any
