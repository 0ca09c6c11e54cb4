//! The store as a SQLite file, which any number of processes may share.

use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior, params};

use super::{Append, Backend, Mark, StoreError, Tail, VERSION, Write, now};
use crate::home::append_private;
use crate::sync::lock;

const BUSY_LIMIT: Duration = Duration::from_secs(5);

/// A log's last row carries its mark, so that an append writes one page.
const LAYOUT: &str = "
    CREATE TABLE entries (log TEXT, position INTEGER, epoch TEXT NOT NULL, expires INTEGER NOT NULL, body TEXT NOT NULL,
                          PRIMARY KEY (log, position)) WITHOUT ROWID;
    CREATE TABLE records (key TEXT PRIMARY KEY, expires INTEGER NOT NULL, value TEXT NOT NULL) WITHOUT ROWID;";

pub(super) struct Sqlite(Mutex<Connection>);

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => Self::Unusable(error.to_string()),
            _ => Self::Unavailable(error.to_string()),
        }
    }
}

impl Sqlite {
    pub(super) fn open(path: &Path) -> Result<Self, StoreError> {
        // Closing a file drops this process's locks on it, so one that exists is left for SQLite alone to open.
        if !path.exists() {
            append_private(path).map_err(|error| StoreError::Unavailable(format!("{}: {error}", path.display())))?;
        }
        let mut connection = Connection::open(path)?;
        connection.busy_timeout(BUSY_LIMIT)?;
        connection.set_prepared_statement_cache_capacity(32);
        lay_out(&mut connection)?;
        // Changing the journal does not wait its turn as other statements do, and gateways often start together.
        for tries_left in (0..250).rev() {
            match connection.pragma_update(None, "journal_mode", "WAL") {
                Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && tries_left > 0 => {
                    std::thread::sleep(Duration::from_millis(20));
                }
                other => {
                    other?;
                    break;
                }
            }
        }
        // A commit is in the operating system's hands when it returns: safe from a kill, though not from a power cut.
        connection.pragma_update(None, "synchronous", "NORMAL")?;
        // In KiB. Calls touch only the ends of logs, and the operating system caches the rest.
        connection.pragma_update(None, "cache_size", -512)?;
        Ok(Self(Mutex::new(connection)))
    }
}

fn lay_out(connection: &mut Connection) -> Result<(), StoreError> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let tables: i64 = transaction.query_row("SELECT count(*) FROM sqlite_schema", [], |row| row.get(0))?;
    match transaction.pragma_query_value(None, "user_version", |row| row.get(0))? {
        VERSION => return Ok(()),
        0 if tables == 0 => transaction.execute_batch(LAYOUT)?,
        0 => return Err(StoreError::Unusable("the file is another program's database".into())),
        other => return Err(StoreError::Version(other)),
    }
    transaction.pragma_update(None, "user_version", VERSION)?;
    Ok(transaction.commit()?)
}

fn end_of(connection: &Connection, log: &str) -> rusqlite::Result<Mark> {
    let sql = "SELECT epoch, position, expires FROM entries WHERE log = ?1 ORDER BY position DESC LIMIT 1";
    let read = |row: &rusqlite::Row| Ok(Mark { epoch: row.get(0)?, length: row.get(1)?, expires: row.get(2)? });
    let end = connection.prepare_cached(sql)?.query_row([log], read).optional()?;
    Ok(end.filter(|end| end.expires > now()).unwrap_or_default())
}

fn value_of(connection: &Connection, key: &str) -> rusqlite::Result<Option<String>> {
    let mut select = connection.prepare_cached("SELECT value FROM records WHERE key = ?1 AND expires > ?2")?;
    select.query_row(params![key, now()], |row| row.get(0)).optional()
}

fn texts(connection: &Connection, sql: &str, params: impl rusqlite::Params) -> rusqlite::Result<Vec<String>> {
    connection.prepare_cached(sql)?.query_map(params, |row| row.get(0))?.collect()
}

impl Backend for Sqlite {
    fn read(&self, log: &str, seen: &Mark) -> Result<Tail, StoreError> {
        let mut connection = lock(&self.0);
        let end = end_of(&connection, log)?;
        if end == *seen {
            return Ok(Tail { end, entries: Vec::new(), era: None });
        }
        let snapshot = connection.transaction()?;
        let end = end_of(&snapshot, log)?;
        let from = if end.epoch == seen.epoch { seen.length } else { 0 };
        let sql = "SELECT body FROM entries WHERE log = ?1 AND position > ?2 AND position <= ?3 ORDER BY position";
        Ok(Tail { entries: texts(&snapshot, sql, params![log, from, end.length])?, end, era: None })
    }

    fn get(&self, key: &str) -> Result<Option<String>, StoreError> {
        Ok(value_of(&lock(&self.0), key)?)
    }

    fn commit(&self, log: Option<&Append>, records: &[Write]) -> Result<bool, StoreError> {
        let mut connection = lock(&self.0);
        // Most commits only lengthen a log. One statement does that, and is ignored if the position is taken or the row
        // before it is not the one expected, which leaves the epoch null.
        if let (Some(Append { log, entry, end, .. }), []) = (log.filter(|append| append.end.length > 1), records) {
            let sql = "INSERT OR IGNORE INTO entries VALUES (?1, ?2,
                         (SELECT epoch FROM entries WHERE log = ?1 AND position = ?2 - 1 AND epoch = ?3 AND expires > ?6),
                         ?4, ?5)";
            return Ok(connection.prepare_cached(sql)?.execute(params![
                log,
                end.length,
                end.epoch,
                end.expires,
                entry,
                now()
            ])? == 1);
        }
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if let Some(Append { log, expected, entry, end }) = log {
            let found = end_of(&transaction, log)?;
            if (&found.epoch, found.length) != (&expected.epoch, expected.length) {
                return Ok(false);
            }
            if end.length == 1 {
                transaction.prepare_cached("DELETE FROM entries WHERE log = ?1")?.execute([log])?;
            }
            let row = params![log, end.length, end.epoch, end.expires, entry];
            transaction.prepare_cached("INSERT INTO entries VALUES (?1, ?2, ?3, ?4, ?5)")?.execute(row)?;
        }
        for Write { key, expected, value, expires } in records {
            if let Some(expected) = expected
                && *expected != value_of(&transaction, key)?
            {
                return Ok(false);
            }
            match value {
                Some(value) => {
                    let mut put = transaction.prepare_cached("INSERT OR REPLACE INTO records VALUES (?1, ?2, ?3)")?;
                    put.execute(params![key, expires, value])?
                }
                None => transaction.prepare_cached("DELETE FROM records WHERE key = ?1")?.execute([key])?,
            };
        }
        transaction.commit()?;
        Ok(true)
    }

    fn records(&self, prefix: &str) -> Result<Vec<String>, StoreError> {
        let sql = "SELECT value FROM records WHERE key >= ?1 AND key < ?1 || char(1114111) AND expires > ?2";
        Ok(texts(&lock(&self.0), sql, params![prefix, now()])?)
    }

    fn logs(&self, prefix: &str) -> Result<Vec<String>, StoreError> {
        let sql = "SELECT log FROM entries WHERE log >= ?1 AND log < ?1 || char(1114111)
                   GROUP BY log HAVING max(expires) > ?2";
        Ok(texts(&lock(&self.0), sql, params![prefix, now()])?)
    }

    fn sweep(&self) -> Result<(), StoreError> {
        let connection = lock(&self.0);
        connection.execute("DELETE FROM records WHERE expires <= ?1", [now()])?;
        let sql = "DELETE FROM entries WHERE log IN (SELECT log FROM entries GROUP BY log HAVING max(expires) <= ?1)";
        connection.execute(sql, [now()])?;
        Ok(())
    }
}
