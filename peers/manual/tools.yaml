- name: read_file
  description: Read a file from the workspace.
  inputSchema: {type: object, properties: {path: {type: string}}, required: [path]}
- name: send_email
  description: Send an email.
  inputSchema: {type: object, properties: {to: {type: string}, body: {type: string}}, required: [to, body]}
- name: get_invoice
  description: Get an invoice.
  inputSchema: {type: object, properties: {invoice: {type: integer}}, required: [invoice]}
- name: set_status
  description: Set the status of an invoice.
  inputSchema: {type: object, properties: {invoice: {type: integer}, status: {type: string}}, required: [invoice, status]}
- name: pay
  description: Pay an invoice.
  inputSchema:
    type: object
    properties: {invoice: {type: integer}, account: {type: string}, amount: {type: number}, memo: {type: string}}
    required: [invoice, account, amount]
