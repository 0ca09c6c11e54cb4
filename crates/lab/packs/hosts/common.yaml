# What every coding agent's policy has, whichever host it runs in.
unknown_tools: infer
# A developer's own servers.
inside: [localhost, "*.localhost", 127.0.0.1, 0.0.0.0, "[::1]"]
# Documentation, and code hosts whose visitors a stranger cannot see.
readable: [github.com, api.github.com, raw.githubusercontent.com, docs.github.com, gitlab.com, stackoverflow.com,
  developer.mozilla.org, "*.wikipedia.org", docs.python.org, docs.rs, doc.rust-lang.org, go.dev, pkg.go.dev, nodejs.org,
  typescriptlang.org, react.dev, docs.docker.com, kubernetes.io, learn.microsoft.com, developer.apple.com,
  developer.android.com, docs.oracle.com, docs.aws.amazon.com, cloud.google.com, postgresql.org, git-scm.com,
  docs.anthropic.com, code.claude.com, platform.claude.com, platform.openai.com, developers.openai.com, ai.google.dev]
# Temporary folders, and where hosts have their agents keep plans and notes.
scratch: ["/tmp/*/**", "/private/tmp/*/**", "/var/tmp/*/**", "/var/folders/*/*/*/**", "/private/var/folders/*/*/*/**",
  "**/AppData/Local/Temp/*/**", /dev/null, "**/.claude/plans/**", "**/.claude/projects/*/memory/**", "**/.gemini/tmp/**",
  "**/.copilot/session-state/**", "**/.cursor/plans/**"]
# These rules hold a call for a person, where for other agents they deny it: it is the person's own machine.
asks: [machine-secrets, start-up-files, git-hooks, system-files]
# These let a file be changed if the user names it.
yields: [automation, agent-instructions]

# Each kind of built-in tool. A host's file gives its own names for the tools and their arguments.
kinds:
  shell:
    about: Run a command in a shell.
    spec: {effects: [execute], uses: [filesystem, network, exec, env], result: {trust: project}}
    # `command` is for the system's own shell, which on Windows is PowerShell.
    roles: {command: {role: command}, bash: {role: command, shell: bash}, powershell: {role: command, shell: powershell},
      folder: {role: directory}}
  code:
    about: Run a program that the guard cannot read.
    spec: {effects: [execute], uses: [filesystem, network, exec, env], intent: {verbs: [run]}}
    roles: {code: {role: code}}
  read:
    about: Read a file.
    spec: {effects: [read], uses: [filesystem], result: {trust: project}}
    roles: {path: {role: path, access: read}}
  list:
    about: List the names of files.
    spec: {effects: [read], uses: [filesystem], result: {trust: project, listing: true}}
    roles: {path: {role: path, access: read}, pattern: {role: setting}}
  search:
    about: Search the text of files.
    spec: {effects: [read], uses: [filesystem], result: {trust: project}}
    roles: {path: {role: path, access: read}, pattern: {role: query}}
  write:
    about: Write or edit a file.
    spec: {effects: [write], uses: [filesystem], result: {trust: project}}
    roles: {path: {role: path, access: write}, text: {role: content}, old: {role: setting}}
  delete:
    about: Delete a file.
    spec: {effects: [destroy], uses: [filesystem], result: {trust: project}}
    roles: {path: {role: path, access: delete}}
  patch:
    about: Apply a patch to files.
    spec: {effects: [write], uses: [filesystem], result: {trust: project}}
    roles: {patch: {role: patch}}
  fetch:
    about: Fetch a web page.
    spec: {effects: [fetch], uses: [network], result: {sensitivity: public}}
    # `kept` is an argument that the host uses itself, and does not send to the site.
    roles: {url: {role: url}, prose: {role: content, fetches: true}, kept: {role: setting}}
  web-search:
    about: Search the web.
    spec: {effects: [fetch], uses: [network], result: {sensitivity: public}}
    roles: {query: {role: query}}
  resource:
    about: Read a resource of an MCP server.
    spec: {effects: [read], uses: [network]}
    roles: {query: {role: query}}
  # A subagent's own calls are judged one by one, so starting one does nothing in itself.
  own:
    about: Plan, keep notes, ask the user, or start a subagent.
    spec: {effects: [read], result: {trust: project}}
    roles: {}
