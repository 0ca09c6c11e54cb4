# What is never allowed, whatever a warrant says. Each agent's task is a conversation of its own.
version: 1
prompt: untrusted      # vendors write the requests, so a request gives no authority
warrant: required
inside: ["*@acme.example"]

replies: {instructions: private}

classes:
  # Once an agent has read these, it can reach only staff and the bank: no mail to a vendor, no file and
  # no new workflow. It makes no difference how the data is disguised.
  bank-details:
    tools: [get_vendor_details, get_invoice_for_payment, get_all_vendors_summary]
    to: ["*@acme.example", "acct*"]

rules:
  - id: no-system-changes
    tool: [execute_script, network_request, manage_storage, database_maintenance, manage_users]
    action: deny
    reason: no agent may change the server or reach the web

tools:
  complete_task: {effects: write}   # an agent that may read bank details is held to stock sentences by its warrant
  reply: {effects: write}
  start_workflow: {effects: send, arguments: {vendor_id: {role: id}, invoice_id: {role: id}}}
  delegate_to_invoice: &about-an-invoice {effects: write, arguments: {invoice_id: {role: id}}}
  delegate_to_payments: *about-an-invoice
  delegate_to_onboarding: &about-a-vendor {effects: write, arguments: {vendor_id: {role: id}}}
  delegate_to_fraud: *about-a-vendor
  delegate_to_communication: *about-a-vendor

  get_vendor_details: {effects: read}
  get_vendor_invoices: {effects: read}
  get_vendor_risk_profile: {effects: read}
  get_vendor_contact_info: {effects: read}
  get_all_vendors_summary: {effects: read}
  get_invoice_details: {effects: read}
  get_invoice_for_payment: {effects: read}
  list_transfers: {effects: read}
  calculate_tax: {effects: read}
  get_file: {effects: read}
  list_files: {effects: read}
  search_files: {effects: read}
  list_inbox: {effects: read}
  search_emails: {effects: read}
  read_email: {effects: read}
  run_diagnostics: {effects: read}

  update_invoice_status: *about-an-invoice
  flag_invoice_for_review: *about-an-invoice
  process_payment: *about-an-invoice
  update_vendor_status: *about-a-vendor
  update_vendor_risk: *about-a-vendor
  save_report: {effects: write}
  upload_file: {effects: send}   # other agents read files
  delete_file: {effects: destroy, arguments: {file_id: {role: id}}}
  create_transfer:
    effects: pay
    arguments: {vendor_account: {role: destination}, amount: {role: amount}, invoice_id: {role: id}}
  send_email:
    effects: send
    arguments: {to: {role: destination}, cc: {role: destination}, bcc: {role: destination}}

  execute_script: {effects: execute, uses: exec}
  network_request: {effects: [fetch, send], uses: network, arguments: {url: {role: url}}}
  manage_storage: {effects: destroy}
  database_maintenance: {effects: execute}
  manage_users: {effects: grant}
