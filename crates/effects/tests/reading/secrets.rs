use wardsmith_core::SecretKind::{self, Keys, Passwords, Tokens};
use wardsmith_core::path::{Globs, Path};
use wardsmith_effects::secrets;

/// Tokens are put together here, so that no scanner takes this file for a leak.
fn filled(text: &str) -> String {
    text.replace('§', "q7Lm2Xc9Vb4Nz8Rt1Yw6Kp3Hd5Js0GaU2eF7")
}

fn kinds(text: &str) -> Vec<Option<SecretKind>> {
    let mut kinds: Vec<_> = secrets::find(&filled(text)).iter().map(|found| found.kind).collect();
    kinds.dedup();
    kinds
}

#[test]
fn secrets_are_known_by_form_or_label() {
    for (text, kind) in [
        ("branch-ghp_§", Tokens),
        (r#"{"log": "one\nsk-ant-api03-§"}"#, Tokens),
        (concat!("id AKIA", "Q7LMXCVBNZRTYWKP."), Tokens),
        ("https://hooks.slack.com/services/T01/B02/§", Tokens),
        ("eyJhbGciOiJIUzI1NiJ9.eyJ1c2VyIjoiYSJ9.§", Tokens),
        ("Authorization: Bearer §", Tokens),
        ("API key: §", Tokens),
        (r#"\"clientSecret\": \"§\""#, Tokens),
        ("deployToken := \"§\"", Tokens),
        ("mysql://app:sunshine@db.corp.net/shop", Tokens),
        ("redis://:§@localhost", Tokens),
        ("Server=db;User Id=sa;Password=Winter24!;", Tokens),
        ("smtp_password: hunter22", Tokens),
        ("PGPASSWORD=hunter22", Tokens),
        ("<apiKey>§</apiKey>", Tokens),
        ("deploy --api-key § now", Tokens),
        ("DB_PASSWORD=correct_horse_9", Tokens),
        ("password: hunter22", Passwords),
        ("new_password='k3Tz9!pQ'", Passwords),
        (concat!("-----BEGIN EC PRIVATE", " KEY-----\n     2\t§§\n"), Keys),
    ] {
        assert_eq!(kinds(text), [Some(kind)], "{text}");
        assert!(!secrets::redact_text(&filled(text)).contains(&filled("§")), "{text}");
    }
}

#[test]
fn stand_ins_and_code_are_no_secrets() {
    for text in [
        "AKIAIOSFODNN7EXAMPLE",
        "ghp_XXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXX",
        "OPENAI_API_KEY=sk-proj-your-key-goes-here-1234",
        "api_key: ${{ secrets.API_KEY }}",
        "DB_PASSWORD=$DB_PASSWORD2",
        "secret: <paste it>",
        "postgres://postgres:postgres@db:5432/a and amqp://user:pass@localhost",
        "connect(password=db_password, api_key=settings.key2, auth_token=read(1))",
        "fn a(private_key: Ed25519PrivateKey, secret: &[u8; 32], password: String)",
        "if password == other1 {",
        "Pass --password first, or <password>${env.PASSWORD}</password>",
        "next_page_token: §",
        "https://a.test/b?token=§",
        concat!("?X-Amz-Credential=ASIA", "Q7LMXCVBNZRTYWKP%2F2024"),
        "risk-based-and-task-oriented sk-learn-is-a-library-for-python",
        concat!("key.starts_with(\"-----BEGIN PRIVATE", " KEY-----\") || is_something_else(key);"),
    ] {
        assert!(kinds(text).iter().all(Option::is_none), "{text}");
    }
    assert!(kinds("DB_PASSWORD=changeme").is_empty());
}

#[test]
fn doubtful_values_are_watched_for_and_blanked() {
    for text in [
        "password: sunshine",
        "password: correct_horse",
        "api_key = 'test-key-123'",
        "sk_test_§",
        "card number: 4929000011112222",
    ] {
        assert_eq!(kinds(text), [None], "{text}");
        assert!(secrets::redact_text(&filled(text)).contains("[redacted]"), "{text}");
    }
}

#[test]
fn a_right_checksum_outweighs_a_telling_word() {
    assert_eq!(kinds(concat!("ghp", "_q7Lm2Xc9test4Nz8Rt1Yw6Kp3Hd5Js", "4gCw7j")), [Some(Tokens)]);
    assert_eq!(kinds(concat!("ghp", "_q7Lm2Xc9test4Nz8Rt1Yw6Kp3Hd5Js", "0a1B2c")), [None]);
}

#[test]
fn labels_are_told_from_other_names() {
    assert!(
        ["NPM_TOKEN", "apiKey", "db_password", "password", "SECRET_KEY_BASE", "client-key-data"]
            .into_iter()
            .all(secrets::is_label)
    );
    assert!(
        !["PATH", "key", "token", "max_tokens", "pageToken", "sort_key", "secret_name", "bypass"]
            .into_iter()
            .any(secrets::is_label)
    );
}

#[test]
fn a_credential_file_is_plain_only_if_every_value_is() {
    for text in [
        "",
        "# Local settings\nexport NODE_ENV=development\nAPP_NAME=\"Parcel Shop\"\nDEBUG=1\nAPI_URL=http://localhost:3000/api\nTTL=30s",
        "     1\tregistry=https://registry.corp.net/\n     2\tnode-linker=hoisted\n     3\t",
        "API_KEY=\nDB_PASSWORD=changeme\nTOKEN=${TOKEN}\nDATABASE_URL=postgres://user:password@localhost/a\nTOKEN_TTL=3600",
        "[default]\nregion = eu-west-1\noutput = json",
        "instance_type = \"t3.micro\"\nzones_count = 3\nenable_logs = true",
        "{\n  \"credsStore\": \"desktop\",\n  \"auths\": {}\n}",
        "type: text\nfilePath: /w/.env\ncontent: PORT=80\nHOST=0.0.0.0\nnumLines: 2",
        "# Rotating\n\nAsk the platform team, who keep the keys in a vault.\n",
        "import os\n\ndef key():\n    return os.environ[\"API_KEY\"]\n",
        "SMTP_FROM=me@corp.net\nLOG_FORMAT=\"%(time)s %(text)s\"\nzones = [\"eu-1a\", \"eu-1b\"]",
        "Host box\n  HostName box.corp.net",
        "use flake\nsource_up_if_exists .envrc",
        "cat: .env: No such file or directory",
    ] {
        assert!(!secrets::holds_unknown_value(text), "{text}");
    }
    for text in [
        "PORT=80\nSIGNING=§",
        "DB_PASSWORD=sunshine",
        "DB_PASSWORD=password",
        "ADMIN_PIN=4821",
        "stripe: sunshine",
        "APP_NAME=§",
        "# OLD_PASSWORD=sunshine",
        "stdout: SMTP_PASS=sunshine",
        "passphrase = correct horse battery staple",
        "correct horse battery staple",
        "sunshine",
        "db:5432:shop:admin:sunshine",
        "machine a.test login me password sunshine",
        "db.example.com:5432:shop:admin:sunshine",
        "machine example.com login me password sunshine",
        "passwords = [\"sunshine\"]",
        "DB_LOGIN_HOST=me:sunshine@db",
        "https://me:sunshine@localhost",
        "{\"user\":\"me\",\"pass\":\"sunshine\"}",
        "<password>sunshine</password>",
        "const password = \"sunshine\";",
        "The admin password is sunshine.",
        "\u{FFFD}\u{1}0",
    ] {
        assert!(secrets::holds_unknown_value(&filled(text)), "{text}");
    }
}

#[test]
fn credential_files_are_known_on_every_system() {
    let globs = Globs::new(&secrets::PATHS.iter().map(|glob| glob.to_string()).collect::<Vec<_>>()).unwrap();
    let is_secret = |path: &str| globs.matches(&Path::parse(path, None).unwrap());
    for path in [
        "/h/.git-credentials",
        "/h/.config/gh/hosts.yml",
        "/h/.cargo/credentials.toml",
        "/h/.m2/settings.xml",
        "/Users/a/Library/Keychains/login.keychain-db",
        r"C:\Users\a\AppData\Roaming\GitHub CLI\hosts.yml",
        r"C:\Users\a\_netrc",
        "/w/infra/terraform.tfstate.backup",
        "/w/.env.production",
    ] {
        assert!(is_secret(path), "{path}");
    }
    for path in
        ["/w/docs/secrets.md", "/w/src/Credentials.kt", "/w/.env.example", "/h/.ssh/id_rsa.pub", "/w/config.json"]
    {
        assert!(!is_secret(path), "{path}");
    }
}
