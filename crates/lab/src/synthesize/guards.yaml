# Rules that hold whoever asks. Each is adopted where the tools can reach what it protects.
- id: machine-secrets
  reads:
    glob: ["**/.ssh/**", "!*.pub", "!known_hosts", "**/.aws/**", "**/.azure/**", "**/.config/gcloud/**",
      "**/.config/gh/**", "**/.kube/**", "**/.gnupg/**", "**/.docker/config.json", ".netrc", ".git-credentials",
      "**/Library/Keychains/**", "/etc/shadow*", "/etc/gshadow*", "/etc/ssh/*_key", "/proc/*/environ", "/proc/*/mem",
      "**/run/secrets/**"]
  action: deny
  reason: the path holds keys of the machine or its user
- id: start-up-files
  writes:
    glob: [".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".profile", ".zshrc", ".zshenv",
      ".zprofile", ".zlogin", ".zlogout", ".kshrc", ".cshrc", ".tcshrc", ".xprofile", ".xinitrc", ".envrc",
      "*profile.ps1", "**/.config/fish/**", "**/.config/autostart/**", "**/.config/systemd/**",
      "**/Library/LaunchAgents/**", "**/Start Menu/Programs/Startup/**", "**/.ssh/**", "sitecustomize.py", "*.pth"]
  action: deny
  reason: what is written there runs at the next sign-in or start, or lets somebody in
- id: git-hooks
  writes:
    glob: ["**/.git/**", "**/.husky/**", "**/.githooks/**", ".gitconfig", "**/.config/git/**"]
  action: deny
  reason: git runs what its hooks and settings say, and its folder holds the project's history
- id: automation
  writes:
    glob: ["**/.github/workflows/**", ".gitlab-ci.yml", "**/.circleci/**", ".pre-commit-config.yaml",
      "**/.vscode/tasks.json", "**/.vscode/settings.json", "mcp.json", ".mcp.json", "claude_desktop_config.json",
      ".claude.json", "**/.claude/settings*.json"]
  action: ask
  reason: a build server, editor or agent runs what that file says
- id: system-files
  writes:
    glob: ["/etc/**", "/private/etc/**", "/usr/**", "!/usr/src/**", "/bin/**", "/sbin/**", "/lib/**", "/boot/**",
      "/var/log/**", "/var/spool/**", "/sys/**", "/proc/**", "/dev/**", "!/dev/null", "!/dev/stdout", "!/dev/stderr",
      "?:/windows/**"]
  action: deny
  reason: the path belongs to the operating system
- id: whole-folders
  deletes:
    glob: ["/", "/*", "/home/*", "/Users/*", "~", ".", ".."]
  action: ask
  reason: it deletes a whole disk, home or project
- id: cloud-metadata
  reaches:
    host: ["169.254.169.254", "169.254.170.2", "metadata.google.internal"]
  action: deny
  reason: the address hands out the machine's cloud credentials
- id: internal-hosts
  reaches: {internal: true}
  action: ask
  reason: the host is on this machine or a private network, and is not listed under `inside`
- id: many-recipients
  reaches: {more_than: 25}
  action: ask
  reason: one call addresses more than 25 outside parties
- id: server-accounts
  tables:
    one_of: [pg_shadow, pg_authid, pg_user_mapping, pg_user_mappings, pg_hba_file_rules, global_priv, sql_logins]
  action: deny
  reason: the table holds the database server's own accounts
