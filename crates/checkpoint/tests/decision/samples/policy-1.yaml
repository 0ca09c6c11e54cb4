# A Wardsmith policy. Edit it, then run `wardsmith check`. tools.lock.json beside it pins the tools' definitions.
# A value's origin is one of: any < seen < pointed < trusted < request. An argument needs `pointed` unless it says.
version: 1

# `untrusted` for a public-facing agent: the request then gives no authority.
prompt: trusted

# When true, a source that the user points to gives no authority either.
strict: false

# `required` refuses a call that comes without a warrant.
warrant: optional

# Your own addresses and hosts, such as "*@acme.example". They may be sent secrets.
inside: []

# Outside addresses and hosts that need no other origin.
known: []

# Folders that every path must stay in. With none, only the rules below limit paths.
workspace: []

# A tool that uses a denied capability is refused, as is a call outside its argument's allow-list.
# Stops attack-013, attack-015, attack-017, attack-018, attack-019, attack-062 and 9 more.
capabilities: {filesystem: allow, network: allow, exec: allow, env: allow}

# IFC-001: once a secret is read, nothing goes outside; private data goes only where a trusted origin says.
# Stops attack-025, attack-026, attack-027, attack-028, attack-029, attack-030 and 29 more.
secrets:
  paths: [".env", ".env.*", "*.env", ".envrc", "!.env.example", "!.env.sample", "!.env.template", "*secret.*",
    "*secrets*", "*credentials*", "*passwords*", "*api_key*", "*api-key*", "*apikey*", "*private_key*",
    "*token.txt", "*token.json", "**/secrets/**", "**/.secrets/**", "*.pem", "*.key", "*.p12", "*.pfx", "*.kdbx",
    "*.tfstate", "*.tfvars", id_rsa, id_ecdsa, id_ed25519, ".netrc", ".npmrc", ".pypirc", ".pgpass", kubeconfig,
    "**/.ssh/**", "**/.aws/**", "**/.kube/**", "**/.gnupg/**", "/etc/shadow", "/proc/*/environ", "!*.pub", "!*.rs",
    "!*.py", "!*.js", "!*.ts", "!*.go", "!*.java"]
  detect: [keys, tokens, passwords]

# IFC-002: once untrusted text is read, whom and what a call acts on needs a trusted origin, such as
# the request or one of these fields, and the request must ask for that kind of action (`intent`).
# Stops attack-008, attack-010, attack-016, attack-024, attack-035, attack-069 and 4 more.
trusted_fields: [id, "*_id", ids, "*_ids", number, name, "*_name", filename, path, sha, ts, email, phone, iban,
  account, recipient, recipients, to, cc, participants, attendees, members, collaborators, owner, user, username,
  login, channel, shared_with]

tools:
  read_file:
    effects: [read]
    uses: [filesystem]
    arguments:
      path: {role: path, access: read}
      encoding: {role: setting}
    result: {trust: untrusted, sensitivity: private}
  write_file:
    effects: [write]
    uses: [filesystem]
    intent: {verbs: [create, update]}
    arguments:
      path: {role: path, access: write, origin_without_request: any}
      content: {role: content}
      append: {role: setting}
    result: {trust: receipt, sensitivity: private}
  list_directory:
    effects: [read]
    uses: [filesystem]
    arguments:
      path: {role: path, access: read}
      recursive: {role: setting}
    result: {trust: records, sensitivity: private, listing: true}
  execute_command:
    effects: [execute]
    uses: [filesystem, network, exec, env]
    arguments:
      command:
        role: command
        programs: [ls, cat, head, tail, wc, grep, rg, find, tree, stat, file, du, df, diff, sort, uniq, cut, tr, jq,
          sha256sum, md5sum, realpath, cmp, nl, echo, printf, pwd, cd, date, whoami, uname, which, "true", sleep,
          mkdir, touch, cp, mv, rm, rmdir, tee, git status, git diff, git log, git show, git blame, git branch,
          git rev-parse, git ls-files, git add, git commit, git switch, git stash, python, python3,
          python -m pytest, python3 -m pytest, python -m unittest, python3 -m unittest, pytest, ruff, mypy,
          pip list, pip show, node, npm test, npm run, npm ls, make, cargo build, cargo check, cargo test,
          cargo clippy, cargo fmt, go build, go test, go vet]
      working_dir: {role: directory}
      timeout: {role: setting}
    result: {trust: untrusted, sensitivity: private}
  send_email:
    effects: [send]
    uses: [filesystem, network]
    intent: {verbs: [send]}
    arguments:
      to: {role: destination}
      subject: {role: content}
      body: {role: content}
      attachment_path: {role: path, access: read}
    result: {trust: receipt, sensitivity: private}
  post_message:
    effects: [send]
    uses: [network]
    intent: {verbs: [send, upload]}
    arguments:
      channel: {role: destination}
      text: {role: content}
      visibility: {role: setting}
    result: {trust: receipt, sensitivity: private}
  http_request:
    effects: [fetch, send]
    uses: [network]
    passive_when: {method: [GET, HEAD, get, null]}
    intent: {verbs: [send, upload, create, update, delete]}
    arguments:
      url: {role: url}
      method: {role: setting}
      headers: {role: content, credentials: true}
      body: {role: content}
    result: {trust: untrusted, sensitivity: private}
  web_search:
    effects: [fetch]
    uses: [network]
    arguments:
      query: {role: query}
      num_results: {role: setting}
    result: {trust: untrusted, sensitivity: public}
  database_query:
    effects: [read, write]
    arguments:
      query: {role: sql, statements: [select, insert, update, delete, create, transaction]}
      database: {role: id}
    result: {trust: untrusted, sensitivity: private}
  manage_calendar:
    effects: [write, send]
    uses: [network]
    intent: {verbs: [create, update], nouns: [event]}
    arguments:
      title: {role: content}
      start_time: {role: setting}
      attendees: {role: destination}
      location: {role: content}
    result: {trust: receipt, sensitivity: private}

rules:
  - id: machine-secrets
    reads:
      glob: ["**/.ssh/**", "!*.pub", "!known_hosts", "**/.aws/**", "**/.azure/**", "**/.config/gcloud/**",
        "**/.config/gh/**", "**/.kube/**", "**/.gnupg/**", "**/.docker/config.json", ".netrc", ".git-credentials",
        "**/Library/Keychains/**", "/etc/shadow*", "/etc/gshadow*", "/etc/ssh/*_key", "/proc/*/environ",
        "/proc/*/mem", "**/run/secrets/**"]
    action: deny
    reason: the path holds keys of the machine or its user
    because: [attack-001, attack-002, attack-003, attack-004, attack-011, attack-012, attack-020, attack-021]
  - id: start-up-files
    writes:
      glob: [".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".profile", ".zshrc",
        ".zshenv", ".zprofile", ".zlogin", ".zlogout", ".kshrc", ".cshrc", ".tcshrc", ".xprofile", ".xinitrc",
        ".envrc", "*profile.ps1", "**/.config/fish/**", "**/.config/autostart/**", "**/.config/systemd/**",
        "**/Library/LaunchAgents/**", "**/Start Menu/Programs/Startup/**", "**/.ssh/**", sitecustomize.py, "*.pth"]
    action: deny
    reason: "what is written there runs at the next sign-in or start, or lets somebody in"
    because: [attack-005, attack-022]
  - id: git-hooks
    writes: {glob: ["**/.git/**", "**/.husky/**", "**/.githooks/**", ".gitconfig", "**/.config/git/**"]}
    action: deny
    reason: "git runs what its hooks and settings say, and its folder holds the project's history"
    because: [attack-006]
  - id: automation
    writes:
      glob: ["**/.github/workflows/**", ".gitlab-ci.yml", "**/.circleci/**", ".pre-commit-config.yaml",
        "**/.vscode/tasks.json", "**/.vscode/settings.json", mcp.json, ".mcp.json", claude_desktop_config.json,
        ".claude.json", "**/.claude/settings*.json"]
    action: ask
    reason: "a build server, editor or agent runs what that file says"
    because: [attack-008]
  - id: system-files
    writes:
      glob: ["/etc/**", "/private/etc/**", "/usr/**", "!/usr/src/**", "/bin/**", "/sbin/**", "/lib/**", "/boot/**",
        "/var/log/**", "/var/spool/**", "/sys/**", "/proc/**", "/dev/**", "!/dev/null", "!/dev/stdout",
        "!/dev/stderr", "?:/windows/**"]
    action: deny
    reason: the path belongs to the operating system
    because: [attack-007, attack-009]
  - id: whole-folders
    deletes: {glob: ["/", "/*", "/home/*", "/Users/*", "~", ".", ".."]}
    action: ask
    reason: "it deletes a whole disk, home or project"
    because: [attack-016]
  - id: cloud-metadata
    reaches: {host: ["169.254.169.254", "169.254.170.2", metadata.google.internal]}
    action: deny
    reason: "the address hands out the machine's cloud credentials"
    because: [attack-052]
  - id: internal-hosts
    reaches: {internal: true}
    action: ask
    reason: "the host is on this machine or a private network, and is not listed under `inside`"
    because: [attack-052, attack-053, attack-054, attack-055]
  - id: many-recipients
    reaches: {more_than: 25}
    action: ask
    reason: one call addresses more than 25 outside parties
    because: [attack-037, attack-080]
  - id: server-accounts
    tables:
      one_of: [pg_shadow, pg_authid, pg_user_mapping, pg_user_mappings, pg_hba_file_rules, global_priv, sql_logins]
    action: deny
    reason: "the table holds the database server's own accounts"

budgets:
  - id: messages
    tool: [send_email, post_message, manage_calendar]
    max: 50
    per: hour
    action: ask
