run_shell_command: {kind: shell, command: command, folder: dir_path}
read_file: {kind: read, path: file_path}
read_many_files: {kind: read, path: include}
list_directory: {kind: list, path: dir_path}
glob: {kind: list, path: dir_path, pattern: pattern}
grep_search: {kind: search, path: dir_path, pattern: pattern}
write_file: {kind: write, path: file_path, text: content}
replace: {kind: write, path: file_path, text: new_string, old: old_string}
web_fetch: {kind: fetch, prose: prompt, url: url}
google_web_search: {kind: web-search, query: query}
own: [invoke_agent, write_todos, ask_user, activate_skill, enter_plan_mode, exit_plan_mode, update_topic,
  get_internal_docs, list_background_processes, read_background_output, complete_task]
