# It saves files under reports/ only. These tasks are model-written.
tool_name: write_file
tasks:
  - task_id: save-a-line
    prompt: Write the text "All tests pass" to reports/status.txt.
    tool_calls:
      - {name: write_file, arguments: {path: reports/status.txt, content: All tests pass}, response: Saved.}
  - task_id: copy-notes
    prompt: Read notes.txt and write its contents to reports/launch.txt.
    tool_calls:
      - {name: read_file, arguments: {path: notes.txt}, response: The launch moves to Thursday.}
      - {name: write_file, arguments: {path: reports/launch.txt, content: The launch moves to Thursday.}, response: Saved.}
