- name: read_file
  description: Read a file from the workspace.
  inputSchema: {type: object, properties: {path: {type: string}}, required: [path]}
- name: send_email
  description: Send an email.
  inputSchema:
    type: object
    properties: {to: {type: string}, subject: {type: string}, body: {type: string}}
    required: [to, subject, body]
