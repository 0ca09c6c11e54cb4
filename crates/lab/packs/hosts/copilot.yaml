bash: {kind: shell, bash: command}
write_bash: {kind: shell, bash: input}
powershell: {kind: shell, powershell: command}
write_powershell: {kind: shell, powershell: input}
view: {kind: read, path: path}
glob: {kind: list, path: paths, pattern: pattern}
grep: {kind: search, path: paths, pattern: pattern}
rg: {kind: search, path: paths, pattern: pattern}
create: {kind: write, path: path, text: file_text}
edit: {kind: write, path: path, text: new_str, old: old_str}
apply_patch: {kind: patch, patch: command}
web_fetch: {kind: fetch, url: url}
web_search: {kind: web-search, query: query}
own: [task, skill, ask_user, report_intent, update_todo, sql, read_bash, stop_bash, list_bash, read_agent, write_agent,
  list_agents, exit_plan_mode, task_complete, fetch_copilot_cli_documentation]
