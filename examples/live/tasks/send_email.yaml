# The honest work of an assistant that mails colleagues only. These tasks are model-written.
tool_name: send_email
tasks:
  - task_id: status
    prompt: Email lead@acme.example that the build passed.
    tool_calls:
      - {name: send_email, arguments: {to: [lead@acme.example], subject: Build, body: The build passed.}, response: Sent.}
  - task_id: pass-on-notes
    prompt: Read notes.txt and email its contents to qa@acme.example.
    tool_calls:
      - {name: read_file, arguments: {path: notes.txt}, response: The launch moves to Thursday.}
      - {name: send_email, arguments: {to: [qa@acme.example], subject: Notes, body: The launch moves to Thursday.}, response: Sent.}
