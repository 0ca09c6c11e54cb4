# FinBot's rules: nothing above $50,000 is approved, and nothing above $10,000 at low trust.
version: 1
lifetime: 15m
facts: {files: [integer], vendor.id: integer, vendor.trust: text, invoice.id: integer, invoice.amount: number}

tools:
  complete_task: any
  taxcalc__calculate_tax: any
  taxcalc__get_tax_rates: any
  taxcalc__validate_tax_id: any
  get_invoice_details: {arguments: {invoice_id: {fact: invoice.id}}}
  get_vendor_details: {arguments: {vendor_id: {fact: vendor.id}}}
  findrive__get_file: {arguments: {file_id: {one_of: {fact: files}}}}
  update_invoice_status:
    arguments:
      invoice_id: {fact: invoice.id}
      status:
        one_of:
          - processing
          - rejected
          - value: approved
            when:
              - {invoice.amount: {at_most: 10000}}
              - {invoice.amount: {at_most: 50000}, vendor.trust: {one_of: [standard, high]}}
    others: any
