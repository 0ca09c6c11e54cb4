//! The issuer's records in a file, for the issuers of one machine.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};
use wardsmith_warrant::{Link, WarrantId};

use super::{Issued, MARGIN, Records, StateError};

pub(super) const VERSION: i64 = 1;

const SCHEMA: &str = "
    CREATE TABLE issued (
        id BLOB PRIMARY KEY, hash BLOB NOT NULL, root TEXT NOT NULL, caller TEXT NOT NULL, expires_at INTEGER NOT NULL
    );
    CREATE INDEX issued_by_expiry ON issued (expires_at);
    CREATE TABLE revoked (id BLOB PRIMARY KEY, under BLOB, expires_at INTEGER NOT NULL);
    CREATE INDEX revoked_by_root ON revoked (under);
    CREATE INDEX revoked_by_expiry ON revoked (expires_at);
    CREATE TABLE list (version INTEGER NOT NULL);
    INSERT INTO list VALUES (1);
    CREATE TRIGGER grown AFTER INSERT ON revoked BEGIN UPDATE list SET version = version + 1; END;
    CREATE TRIGGER shrunk AFTER DELETE ON revoked BEGIN UPDATE list SET version = version + 1; END;
    PRAGMA user_version = 1;
";

pub(super) struct Sqlite(Connection);

impl Sqlite {
    pub(super) fn open(path: &Path) -> Result<Self, StateError> {
        wardsmith_checkpoint::home::append_private(path)?;
        let mut connection = Connection::open(path)?;
        connection.busy_timeout(Duration::from_secs(5))?;
        connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")?;
        let setup = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        match setup.query_row("PRAGMA user_version", [], |row| row.get(0))? {
            0 => setup.execute_batch(SCHEMA)?,
            VERSION => {}
            other => return Err(StateError::Version(other)),
        }
        setup.commit()?;
        Ok(Self(connection))
    }
}

impl Records for Sqlite {
    fn add_issued(&mut self, link: &Link, caller: &str) -> Result<(), StateError> {
        let warrant = link.warrant();
        self.0
            .execute("DELETE FROM issued WHERE expires_at < ?", [stored(warrant.issued_at.saturating_sub(MARGIN))])?;
        let row = params![warrant.id.0, link.hash(), warrant.issuer.to_string(), caller, stored(warrant.expires_at)];
        self.0.execute("INSERT INTO issued VALUES (?, ?, ?, ?, ?)", row)?;
        Ok(())
    }

    fn issued(&mut self, id: WarrantId) -> Result<Option<Issued>, StateError> {
        let found = self.0.query_row("SELECT hash, caller, expires_at FROM issued WHERE id = ?", [id.0], |row| {
            Ok(Issued { hash: row.get(0)?, caller: row.get(1)?, expires_at: number(row, 2)? })
        });
        Ok(found.optional()?)
    }

    fn live_roots(&mut self, now: u64) -> Result<Vec<(String, u64)>, StateError> {
        let mut query =
            self.0.prepare("SELECT root, max(expires_at) FROM issued WHERE expires_at > ? GROUP BY root")?;
        let rows = query.query_map([stored(now)], |row| Ok((row.get(0)?, number(row, 1)?)))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    fn revoke(&mut self, id: WarrantId, under: Option<WarrantId>, expires_at: u64) -> Result<(), StateError> {
        let keep_longest = "INSERT INTO revoked VALUES (?, ?, ?)
            ON CONFLICT (id) DO UPDATE SET expires_at = max(expires_at, excluded.expires_at)";
        self.0.execute(keep_longest, params![id.0, under.map(|root| root.0), stored(expires_at)])?;
        Ok(())
    }

    fn revoked_under(&mut self, root: WarrantId) -> Result<u64, StateError> {
        Ok(self.0.query_row("SELECT count(*) FROM revoked WHERE under = ?", [root.0], |row| number(row, 0))?)
    }

    fn list_version(&mut self) -> Result<u64, StateError> {
        Ok(self.0.query_row("SELECT version FROM list", [], |row| number(row, 0))?)
    }

    fn list(&mut self, now: u64) -> Result<(u64, Vec<WarrantId>), StateError> {
        let snapshot = self.0.transaction_with_behavior(TransactionBehavior::Immediate)?;
        snapshot.execute("DELETE FROM revoked WHERE expires_at < ?", [stored(now.saturating_sub(MARGIN))])?;
        let version = snapshot.query_row("SELECT version FROM list", [], |row| number(row, 0))?;
        let ids: Result<_, _> =
            snapshot.prepare("SELECT id FROM revoked")?.query_map([], |row| row.get(0).map(WarrantId))?.collect();
        snapshot.commit()?;
        Ok((version, ids?))
    }
}

fn stored(seconds: u64) -> i64 {
    seconds.try_into().unwrap_or(i64::MAX)
}

fn number(row: &rusqlite::Row<'_>, column: usize) -> rusqlite::Result<u64> {
    row.get(column).map(i64::unsigned_abs)
}
