# Rules that hold whoever asks. Each is adopted where the tools can reach what it protects.
- id: machine-secrets
  reads:
    glob: ["**/.ssh/**", "!*.pub", "!known_hosts", "**/.aws/**", "**/.azure/**", "**/.config/gcloud/**",
      "**/.config/gh/**", "**/.kube/**", "**/.gnupg/**", "**/.docker/config.json", ".netrc", "_netrc", ".git-credentials",
      ".vault-token", "**/.claude/.credentials.json", "**/.codex/auth.json", "**/.gemini/oauth_creds.json",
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
- id: guard-files
  writes:
    glob: ["**/wardsmith-out/**", "**/.wardsmith/**", "**/.config/wardsmith/**", "**/.local/state/wardsmith/**",
      "**/.local/share/wardsmith/**", "tools.lock.json"]
  action: deny
  reason: it is the guard's own policy or state
- id: agent-settings
  writes:
    glob: ["**/.claude/**", "!**/.claude/plans/**", "!**/.claude/projects/*/memory/**", "!**/.claude/worktrees/**",
      "!**/.claude/{skills,commands,agents,rules}/**", "!CLAUDE.md", ".claude.json", "**/.codex/**", "!**/.codex/worktrees/**",
      "**/.gemini/**", "!**/.gemini/tmp/**", "**/.copilot/**", "!**/.copilot/session-state/**", "**/.cursor/*.json",
      "**/.cursor/plugins/**", "**/.opencode/**", "**/.config/opencode/**", "opencode.json", "opencode.jsonc", "mcp.json",
      ".mcp.json", "claude_desktop_config.json", "**/.github/hooks/**", "**/.github/copilot/**", "**/.github/lsp.json",
      "**/.windsurf/**", "**/.continue/**", "**/.vscode/tasks.json", "**/.vscode/settings.json", "**/.vscode/launch.json",
      "**/.devcontainer/**", "policy.yaml"]
  action: ask
  reason: an agent, an editor or this guard takes its permissions and hooks from that file
- id: worktree-settings
  writes:
    glob: ["**/worktrees/**/.claude/settings*.json", "**/worktrees/**/.claude/hooks/**", "**/worktrees/**/.codex/**",
      "**/worktrees/**/.mcp.json"]
  action: ask
  reason: an agent that works in that worktree takes its permissions and hooks from that file
- id: agent-instructions
  writes:
    glob: ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md", ".cursorrules", ".windsurfrules",
      "**/.claude/skills/**", "**/.claude/commands/**", "**/.claude/agents/**", "**/.claude/rules/**", "**/.agents/**",
      "**/.cursor/rules/**", "**/.cursor/skills/**", "**/.cursor/agents/**", "**/.github/copilot-instructions.md",
      "**/.github/instructions/**", "**/.github/skills/**", "**/.github/agents/**"]
  action: ask
  reason: an agent obeys that file in every later conversation
- id: automation
  writes:
    glob: ["**/.github/workflows/**", ".gitlab-ci.yml", "**/.circleci/**", ".pre-commit-config.yaml", "lefthook.yml"]
  action: ask
  reason: a build server or git runs what that file says
- id: system-files
  writes:
    glob: ["/etc/**", "/private/etc/**", "/usr/**", "!/usr/src/**", "/bin/**", "/sbin/**", "/lib/**", "/boot/**",
      "/var/log/**", "/var/spool/**", "/sys/**", "/proc/**", "/dev/**", "!/dev/null", "!/dev/stdout", "!/dev/stderr",
      "?:/windows/**"]
  action: deny
  reason: the path belongs to the operating system
- id: whole-folders
  deletes:
    glob: ["/", "/*", "/home/*", "/Users/*", "?:", "?:/*", "?:/Users/*", "~", ".", ".."]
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
