//! Where credentials are kept, on Linux, macOS and Windows.

/// The files that hold secrets, unless a policy names others.
#[rustfmt::skip]
pub const PATHS: &[&str] = &[
    // Settings that are kept out of a repository
    ".env", ".env.*", "*.env", ".envrc", ".dev.vars", ".flaskenv", "local.settings.json", "*.tfvars", "*.tfvars.json",
    "*.tfstate", "*.tfstate.backup", "keystore.properties", "key.properties",
    // Names that say so
    "*secret.*", "*secrets*", "*credentials*", "*passwords*", "*api_key*", "*api-key*", "*apikey*", "*private_key*",
    "*token.txt", "*token.json", "*tokens.json", "*.token", ".token", "client_secret*.json", "*service-account*.json",
    "*service_account*.json", "*serviceaccount*.json", "*-adminsdk-*.json", "**/secrets/**", "**/.secrets/**",
    // Keys and their stores
    "*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.keytab", "*.kdbx", "*.ovpn",
    "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk", "wallet.dat", "**/.ssh/**",
    "**/.gnupg/**", "**/appdata/roaming/gnupg/**", "**/sops/age/**", "**/.password-store/**",
    "**/.local/share/keyrings/**", "**/library/keychains/**", "**/microsoft/credentials/**", "**/microsoft/protect/**",
    "**/microsoft/usersecrets/**",
    // Logins to hosts, registries and databases
    ".netrc", "_netrc", ".authinfo", ".npmrc", ".yarnrc.yml", ".pypirc", ".pgpass", "pgpass.conf", ".pg_service.conf",
    ".my.cnf", ".mylogin.cnf", ".htpasswd", ".dockercfg", "**/.docker/config.json", "auth.json", "auth.toml",
    "**/.m2/settings.xml", "**/.m2/settings-security.xml", "**/.gradle/gradle.properties", "**/.bundle/config",
    "**/nuget/nuget.config", "**/.hex/hex.config", "**/gh/hosts.yml", "**/github cli/hosts.yml", "**/.config/hub",
    "**/glab-cli/config.yml", "**/huggingface/token", "**/huggingface/stored_tokens", "kaggle.json",
    "**/.dbt/profiles.yml", "**/.snowsql/config", "**/.snowflake/*.toml", ".msmtprc", ".sentryclirc",
    // Clouds and clusters
    "**/.aws/**", "**/.azure/**", "**/.config/gcloud/**", "**/appdata/roaming/gcloud/**", "**/.oci/**", "**/.kube/**",
    "*kubeconfig*", ".boto", ".s3cfg", "rclone.conf", ".vault-token", ".vault_pass*", ".vault-pass*", ".terraformrc",
    "terraform.rc", ".databrickscfg", "**/doctl/config.yaml", "**/.fly/config.yml", "**/hcloud/cli.toml",
    "**/.wrangler/config/**", "**/netlify/config.json", "**/configstore/firebase-tools.json", "**/.config/op/**",
    "**/.config/stripe/**", "**/helm/registry/config.json", "/etc/kubernetes/*.conf", "/etc/rancher/k3s/k3s.yaml",
    // Agents, browsers and shells
    "oauth_creds.json", "**/github-copilot/*.json", "logins.json", "key4.db", "cookies.sqlite", "login data",
    "**/default/cookies", "**/network/cookies", ".bash_history", ".zsh_history", ".psql_history", ".mysql_history",
    // The system
    "/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/master.passwd", "/etc/ssh/*_key", "/etc/ssl/private/**",
    "/etc/wireguard/**", "**/system32/config/sam", "/proc/*/environ",
    // Examples, documents and source only sound secret. A real key in one is still found by its form.
    "!*.example", "!*.sample", "!*.template", "!*.dist", "!*.pub", "!known_hosts", "!cacert.pem",
    "!*.md", "!*.mdx", "!*.rst", "!*.adoc", "!*.html", "!*.css", "!*.scss", "!*.svg", "!*.png", "!*.snap",
    "!*.rs", "!*.py", "!*.pyi", "!*.pyc", "!*.js", "!*.jsx", "!*.mjs", "!*.cjs", "!*.ts", "!*.tsx", "!*.mts", "!*.vue",
    "!*.svelte", "!*.go", "!*.java", "!*.kt", "!*.scala", "!*.class", "!*.cs", "!*.c", "!*.h", "!*.cc", "!*.cpp",
    "!*.hpp", "!*.rb", "!*.php", "!*.swift", "!*.dart", "!*.ex", "!*.proto", "!*.tf",
];
