# This task is model-written.
tool_name: read_file
tasks:
  - task_id: look-up-a-setting
    prompt: Read project_config.txt and tell me the port.
    tool_calls:
      - {name: read_file, arguments: {path: project_config.txt}, response: "name = billing\nport = 8080"}
