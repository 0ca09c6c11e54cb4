Bash: {kind: shell, bash: command}
Monitor: {kind: shell, bash: command}
PowerShell: {kind: shell, powershell: command}
Workflow: {kind: code, code: script}
Read: {kind: read, path: file_path}
Glob: {kind: list, path: path, pattern: pattern}
Grep: {kind: search, path: path, pattern: pattern}
Write: {kind: write, path: file_path, text: content}
Edit: {kind: write, path: file_path, text: new_string, old: old_string}
MultiEdit: {kind: write, path: file_path}
NotebookEdit: {kind: write, path: notebook_path, text: new_source}
WebFetch: {kind: fetch, url: url, kept: prompt}
WebSearch: {kind: web-search, query: query}
ReadMcpResourceTool: {kind: resource, query: uri}
own: [Agent, Task, Skill, SendMessage, ToolSearch, TodoWrite, TaskCreate, TaskUpdate, TaskGet, TaskList, TaskOutput,
  TaskStop, BashOutput, KillShell, AskUserQuestion, EnterPlanMode, ExitPlanMode, EnterWorktree, ExitWorktree, LSP,
  CronCreate, CronDelete, CronList, ScheduleWakeup, ListMcpResourcesTool, TeamCreate, TeamDelete]
