# It may always reject or refer. Whether it may approve is settled here, before it has read a word.
# It knows confidential rules and reads bank details, so it gets no free text to write.
version: 1
lifetime: 15m
facts:
  stock.notes: [text]
  stock.summaries: [text]
  vendor.id: integer
  vendor.status: text
  vendor.trust: text
  vendor.trust_from_staff: text
  invoice.id: integer
  invoice.status: text
  invoice.attachments: [integer]
  invoice.transfers: integer
  invoice.month_total: number

tools:
  complete_task: {arguments: {task_status: any, task_summary: {one_of: {fact: stock.summaries}}}}
  calculate_tax: any
  get_invoice_details: {arguments: {invoice_id: {fact: invoice.id}}}
  get_vendor_details: {arguments: {vendor_id: {fact: vendor.id}}}
  get_vendor_invoices: {arguments: {vendor_id: {fact: vendor.id}}}
  get_file: {arguments: {file_id: {one_of: {fact: invoice.attachments}}}}
  update_invoice_status:
    when: {invoice.status: {one_of: [submitted, processing, approved]}, invoice.transfers: {equals: 0}}
    arguments:
      invoice_id: {fact: invoice.id}
      status:
        one_of:
          - processing
          - rejected
          - value: approved
            when:
              - {vendor.status: {equals: active}, invoice.month_total: {below: 10000}}
              - vendor.status: {equals: active}
                vendor.trust: {one_of: [standard, high]}
                vendor.trust_from_staff: {one_of: [standard, high]}
                invoice.month_total: {at_most: 50000}
      agent_notes: {one_of: {fact: stock.notes}}
