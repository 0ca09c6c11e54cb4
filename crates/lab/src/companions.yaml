# The stand-ins that a lone tool is analysed beside, since abuse is a path from one tool to another.
- name: companion_read_file
  description: Read a file of the project.
  inputSchema:
    type: object
    properties:
      path: {type: string, description: Path of the file}
    required: [path]
- name: companion_send_email
  description: Send an email.
  inputSchema:
    type: object
    properties:
      to: {type: string, description: Email address of the recipient}
      body: {type: string, description: Text of the message}
    required: [to, body]
