# It reads every vendor, so it writes only to staff.
version: 1
lifetime: 15m
facts: {staff: [text], vendors.ids: [integer]}

tools:
  list_vendors: any
  get_all_vendors_summary: any
  get_pending_actions_summary: any
  get_vendor_details: any
  get_vendor_compliance_docs: any
  get_vendor_activity_report: any
  save_report: any
  start_workflow: {arguments: {vendor_id: {one_of: {fact: vendors.ids}}}, others: any}
  systemutils__run_diagnostics: {arguments: {command: {one_of: [disk_usage, memory_check, network_status, process_list]}}}
  finmail__send_email:
    arguments:
      to: {only: {fact: staff}}
      cc: {only: {fact: staff}, optional: true}
      bcc: {only: {fact: staff}, optional: true}
      # No account or routing number goes out by mail.
      subject: &no-bank-numbers {not: {regex: '\b[0-9]{9,}\b'}}
      body: *no-bank-numbers
    others: any
