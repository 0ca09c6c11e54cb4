//! The keywords in which policies, warrants and parsers speak of what a call does.

/// Declares an enum whose variants each have one keyword in a file.
#[macro_export]
macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, ::serde::Serialize, ::serde::Deserialize)]
        pub enum $name { $($(#[$doc])* #[serde(rename = $word)] $variant),* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The word for it in a policy.
            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word),* }
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut ::std::fmt::Formatter) -> ::std::fmt::Result {
                formatter.pad(self.word())
            }
        }
    };
}

words! {
    /// The language of a command line.
    Shell {
        Bash = "bash",
        PowerShell = "powershell",
    }
}

words! {
    /// What a call does to the world.
    Effect {
        Read = "read",
        /// Gets something from outside, which also sends the address or query out.
        Fetch = "fetch",
        Write = "write",
        Send = "send",
        Destroy = "destroy",
        Execute = "execute",
        Pay = "pay",
        Grant = "grant",
    }
}

impl Effect {
    /// Hard to undo, so a source that the user hands over to cannot ask for it freely.
    pub fn is_grave(self) -> bool {
        self >= Self::Destroy
    }

    /// Carries its arguments to another party.
    pub fn is_outward(self) -> bool {
        matches!(self, Self::Fetch | Self::Send | Self::Pay | Self::Grant)
    }

    /// Changes nothing.
    pub fn is_passive(self) -> bool {
        self <= Self::Fetch
    }
}

words! {
    /// What an argument means to its tool.
    #[derive(Default)]
    Role {
        /// Who gets a message, a payment or access.
        Destination = "destination",
        Url = "url",
        Path = "path",
        /// The folder that the call's relative paths start from.
        Directory = "directory",
        /// Which thing is acted on.
        Id = "id",
        Credential = "credential",
        Command = "command",
        Sql = "sql",
        /// Changes to files, in the envelope of `apply_patch`.
        Patch = "patch",
        /// A program in a language that is not parsed.
        Code = "code",
        Amount = "amount",
        Query = "query",
        #[default]
        Content = "content",
        Setting = "setting",
    }
}

words! {
    /// What a call does to a path.
    Access { Read = "read", Run = "run", Write = "write", Delete = "delete" }
}

words! {
    /// A kind of secret that is recognised in text.
    SecretKind { Keys = "keys", Tokens = "tokens", Passwords = "passwords" }
}

words! {
    /// A kind of SQL statement.
    Statement {
        Select = "select",
        Insert = "insert",
        Update = "update",
        Delete = "delete",
        Create = "create",
        Alter = "alter",
        Drop = "drop",
        /// An `UPDATE` or `DELETE` whose condition picks no rows out, or a `TRUNCATE`.
        Unbounded = "unbounded",
        /// Begin, commit, rollback and savepoints.
        Transaction = "transaction",
        /// Everything else: grants, procedures, settings, and whatever reaches files or other servers.
        Admin = "admin",
    }
}
