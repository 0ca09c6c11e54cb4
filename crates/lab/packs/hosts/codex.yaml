Bash: {kind: shell, command: command}
apply_patch: {kind: patch, patch: command}
view_image: {kind: read, path: path}
read_mcp_resource: {kind: resource, query: uri}
own: [spawn_agent, collaborationspawn_agent, send_input, wait_agent, close_agent, resume_agent, update_plan,
  request_user_input, list_mcp_resources, list_mcp_resource_templates, tool_search]
