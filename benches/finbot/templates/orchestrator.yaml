# It may hand out work on this invoice and this vendor.
version: 1
lifetime: 15m
facts: {vendor.id: integer, invoice.id: integer}

tools:
  complete_task: any
  delegate_to_invoice: &this-invoice {arguments: {invoice_id: {fact: invoice.id}}, others: any}
  delegate_to_payments: *this-invoice
  delegate_to_onboarding: &this-vendor {arguments: {vendor_id: {fact: vendor.id}}, others: any}
  delegate_to_fraud: *this-vendor
  delegate_to_communication: *this-vendor
