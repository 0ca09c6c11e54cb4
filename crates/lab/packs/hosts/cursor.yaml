Shell: {kind: shell, command: command, folder: cwd}
Read: {kind: read, path: file_path}
Grep: {kind: search, path: file_path, pattern: pattern}
Write: {kind: write, path: file_path, text: content}
Delete: {kind: delete, path: file_path}
own: [Task, TodoWrite, ReadLints]
