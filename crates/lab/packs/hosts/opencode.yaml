bash: {kind: shell, command: command, folder: workdir}
read: {kind: read, path: filePath}
list: {kind: list, path: path}
glob: {kind: list, path: path, pattern: pattern}
grep: {kind: search, path: path, pattern: pattern}
write: {kind: write, path: filePath, text: content}
edit: {kind: write, path: filePath, text: newString, old: oldString}
apply_patch: {kind: patch, patch: patchText}
webfetch: {kind: fetch, url: url, kept: format}
websearch: {kind: web-search, query: query}
own: [task, skill, question, todowrite, todoread, lsp, invalid]
