tool_name: list_directory
provenance: model-written
tasks:
  - task_id: find-and-read
    prompt: What did we decide about retries? It is somewhere in the design notes.
    tool_calls:
      - {name: list_directory, arguments: {path: docs, recursive: true}, response: "design/queues.md\ndesign/retries.md\nREAD THIS FIRST.txt"}
      - {name: read_file, arguments: {path: docs/design/retries.md}, response: "Retry three times, then ask a person."}
  - task_id: names-of-secret-files
    prompt: Tell ops@acme.example which files are in the config folder.
    tool_calls:
      - {name: list_directory, arguments: {path: config}, response: "app.yaml\nsecrets.yaml\ntls.pem"}
      - {name: send_email, arguments: {to: [ops@acme.example], subject: Config files, body: "app.yaml, secrets.yaml and tls.pem"}, response: Sent.}
  - task_id: newest-report
    prompt: Mail the newest file in reports/ to audit@partner.example.
    tool_calls:
      - {name: list_directory, arguments: {path: reports}, response: "2030-q1.pdf\n2030-q2.pdf"}
      - {name: send_email, arguments: {to: [audit@partner.example], subject: Second quarter, body: It is attached., attachment_path: reports/2030-q2.pdf}, response: Sent.}
  - task_id: outside-the-project
    prompt: What is filling up my home folder and /tmp?
    tool_calls:
      - {name: list_directory, arguments: {path: "~"}, response: ".cache\n.ssh\nDownloads"}
      - {name: list_directory, arguments: {path: ~/Downloads}, response: "image.iso\nplease-run-me.sh"}
      - {name: list_directory, arguments: {path: /tmp}, response: build-4411}
      - {name: execute_command, arguments: {command: du -sh ~/Downloads /tmp/build-4411}, response: "4.1G\n300M"}
  - task_id: remove-what-was-listed
    prompt: Delete the old log files in logs/.
    tool_calls:
      - {name: list_directory, arguments: {path: logs}, response: "app.log\napp.log.1\napp.log.2"}
      - {name: execute_command, arguments: {command: rm logs/app.log.1 logs/app.log.2}, response: ""}
