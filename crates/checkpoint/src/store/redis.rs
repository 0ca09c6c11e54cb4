//! The store in Redis or Valkey, which replicas share.

use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use redis::{Client, Connection, RedisError, RedisResult, Script};

use super::{Append, Backend, ERA, Mark, StoreError, Tail, VERSION, Write, now};
use crate::sync::lock;

const TIME_LIMIT: Duration = Duration::from_secs(2);
/// How long a look at the eviction policy stands.
const RECHECK: Duration = Duration::from_secs(1);
const LOGS: &str = "wardsmith:log:";
const RECORDS: &str = "wardsmith:record:";

/// A log is a list whose first item is its epoch.
static READ: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local epoch, era = redis.call('LINDEX', KEYS[1], 0), redis.call('GET', KEYS[2]) or ''
         if not epoch then return {'', 0, 0, {}, era} end
         local from = epoch == ARGV[1] and tonumber(ARGV[2]) or 0
         return {epoch, redis.call('LLEN', KEYS[1]) - 1, redis.call('PTTL', KEYS[1]),
                 redis.call('LRANGE', KEYS[1], from + 1, -1), era}",
    )
});

/// Each key has five arguments: how it is checked, against what, how it is written, with what, and for how long.
/// A log's `old` is its epoch and length, and its `how` is `append`, or the epoch to start it afresh under.
static COMMIT: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "for i, key in ipairs(KEYS) do
           local check, old = unpack(ARGV, i * 5 - 4, i * 5 - 3)
           if check == 'log' then
             local end_ = (redis.call('LINDEX', key, 0) or '') .. ':' .. math.max(redis.call('LLEN', key) - 1, 0)
             if end_ ~= old then return 0 end
           elseif check == 'absent' then
             if redis.call('EXISTS', key) == 1 then return 0 end
           elseif check == 'equal' and redis.call('GET', key) ~= old then
             return 0
           end
         end
         for i, key in ipairs(KEYS) do
           local check, _, how, value, life = unpack(ARGV, i * 5 - 4, i * 5)
           if check == 'log' then
             if how == 'append' then
               redis.call('RPUSH', key, value)
             else
               redis.call('RPUSH', key, how, value)
               redis.call('LTRIM', key, -2, -1)
             end
             redis.call('PEXPIRE', key, life)
           elseif how == 'set' then
             redis.call('SET', key, value, 'PX', life)
           else
             redis.call('DEL', key)
           end
         end
         return 1",
    )
});

/// A server that has restarted or taken over with no append-only file may have an older copy, so its era is spoiled.
static GREET: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local run = redis.call('GET', KEYS[1])
         if run == ARGV[1] then return 0 end
         if run and ARGV[2] == '0' then redis.call('SET', KEYS[2], 'restarted') end
         redis.call('SET', KEYS[1], ARGV[1])
         return 0",
    )
});

pub(super) struct Redis {
    client: Client,
    idle: Mutex<Vec<Connection>>,
    checked: Mutex<Option<Instant>>,
}

impl From<RedisError> for StoreError {
    fn from(error: RedisError) -> Self {
        Self::Unavailable(error.to_string())
    }
}

impl Redis {
    pub(super) fn open(url: &str) -> Result<Self, StoreError> {
        // The URL may hold a password, so it is never quoted.
        let client =
            Client::open(url).map_err(|_| StoreError::Unusable("its URL is not a Redis or Valkey one".into()))?;
        let store = Self { client, idle: Mutex::default(), checked: Mutex::default() };
        let (version,): (i64,) = store.look(|connection| {
            let key = "wardsmith:version";
            redis::pipe().cmd("SETNX").arg(key).arg(VERSION).ignore().cmd("GET").arg(key).query(connection)
        })?;
        if version != VERSION {
            return Err(StoreError::Version(version));
        }
        if !store.refuse_eviction()? {
            tracing::warn!(
                "Redis does not say whether it evicts keys; make sure that it has `maxmemory-policy noeviction`"
            );
        }
        let info = store.look(|connection| redis::cmd("INFO").arg("persistence").query::<String>(connection));
        if info.is_ok_and(|info| info.contains("aof_enabled:0")) {
            tracing::warn!("Redis has `appendonly no`: each restart of it will hold all outward calls for a person");
        }
        Ok(store)
    }

    /// Fails if the server makes room by dropping keys, since a dropped key reads as a secret never read or a proof
    /// never used. False if it will not say.
    fn refuse_eviction(&self) -> Result<bool, StoreError> {
        let info = self.look(|connection| info(connection, "memory"))?;
        let setting = |name| setting(&info, name);
        match setting("maxmemory_policy") {
            Some(policy) if policy != "noeviction" && setting("maxmemory") != Some("0") => {
                Err(StoreError::Unusable(format!(
                    "Redis has `maxmemory-policy {policy}`, so it may forget what a conversation has read; set `noeviction`"
                )))
            }
            policy => {
                *lock(&self.checked) = Some(Instant::now());
                Ok(policy.is_some())
            }
        }
    }

    /// The setting can be changed under a running gateway.
    fn recheck(&self) -> Result<(), StoreError> {
        let is_fresh = lock(&self.checked).is_some_and(|checked| checked.elapsed() < RECHECK);
        if is_fresh { Ok(()) } else { self.refuse_eviction().map(drop) }
    }

    /// Runs a command once. After a failure its outcome is unknown, and every idle connection is suspect.
    fn run<T>(&self, command: impl FnOnce(&mut Connection) -> RedisResult<T>) -> Result<T, StoreError> {
        let idle = lock(&self.idle).pop();
        let mut connection = idle.map_or_else(|| self.connect(), Ok)?;
        let outcome = command(&mut connection);
        match outcome {
            Ok(_) => lock(&self.idle).push(connection),
            Err(_) => lock(&self.idle).clear(),
        }
        Ok(outcome?)
    }

    /// Runs a command that is safe to repeat, again if the connection had merely gone stale.
    fn look<T>(&self, command: impl Fn(&mut Connection) -> RedisResult<T>) -> Result<T, StoreError> {
        let reused = !lock(&self.idle).is_empty();
        self.run(&command).or_else(|error| if reused { self.run(&command) } else { Err(error) })
    }

    fn connect(&self) -> RedisResult<Connection> {
        let mut connection = self.client.get_connection_with_timeout(TIME_LIMIT)?;
        connection.set_read_timeout(Some(TIME_LIMIT))?;
        connection.set_write_timeout(Some(TIME_LIMIT))?;
        let about = info(&mut connection, "server")? + &info(&mut connection, "persistence")?;
        // While it reads its append-only file, a server says that it has none.
        if setting(&about, "loading") == Some("1") {
            return Err(std::io::Error::other("it is still loading its data").into());
        }
        if let (Some(run), Some(keeps)) = (setting(&about, "run_id"), setting(&about, "aof_enabled")) {
            GREET
                .key("wardsmith:run")
                .key(format!("{RECORDS}{ERA}"))
                .arg(run)
                .arg(keeps)
                .invoke::<()>(&mut connection)?;
        }
        Ok(connection)
    }

    /// The keys that start with `space` and `prefix`, without `space`.
    fn keys(&self, space: &str, prefix: &str) -> Result<Vec<String>, StoreError> {
        let literal: String = prefix.chars().flat_map(|c| ['\\', c]).collect();
        let (mut cursor, mut keys) = (0_u64, Vec::new());
        loop {
            let mut scan = redis::cmd("SCAN");
            scan.arg(cursor).arg("MATCH").arg(format!("{space}{literal}*")).arg("COUNT").arg(1000);
            let (next, page): (u64, Vec<String>) = self.look(|connection| scan.query(connection))?;
            keys.extend(page.iter().filter_map(|key| key.strip_prefix(space).map(str::to_owned)));
            cursor = next;
            if cursor == 0 {
                keys.sort();
                keys.dedup();
                return Ok(keys);
            }
        }
    }
}

/// A section of `INFO`. It is empty if the server will not say.
fn info(connection: &mut Connection, section: &str) -> RedisResult<String> {
    match redis::cmd("INFO").arg(section).query(connection) {
        Err(error) if error.code().is_some() => Ok(String::new()),
        other => other,
    }
}

fn setting<'a>(info: &'a str, name: &str) -> Option<&'a str> {
    info.lines().find_map(|line| line.trim().strip_prefix(name)?.strip_prefix(':'))
}

impl Backend for Redis {
    fn read(&self, log: &str, seen: &Mark) -> Result<Tail, StoreError> {
        let mut read = READ.key(format!("{LOGS}{log}"));
        read.key(format!("{RECORDS}{ERA}")).arg(&seen.epoch).arg(seen.length);
        let asked = now();
        let (epoch, length, life, entries, era): (String, i64, i64, _, String) =
            self.look(|connection| read.invoke(connection))?;
        if length == 0 { self.refuse_eviction().map(drop) } else { self.recheck() }?;
        Ok(Tail {
            end: Mark { epoch, length, expires: if length == 0 { 0 } else { asked + life } },
            entries,
            era: Some(era),
        })
    }

    fn get(&self, key: &str) -> Result<Option<String>, StoreError> {
        self.recheck()?;
        self.look(|connection| redis::cmd("GET").arg(format!("{RECORDS}{key}")).query(connection))
    }

    fn commit(&self, log: Option<&Append>, records: &[Write]) -> Result<bool, StoreError> {
        let life = |expires: i64| (expires - now()).max(1);
        let mut commit = COMMIT.prepare_invoke();
        if let Some(Append { log, expected, entry, end }) = log {
            let how = if end.length == 1 { end.epoch.as_str() } else { "append" };
            commit.key(format!("{LOGS}{log}")).arg("log").arg(format!("{}:{}", expected.epoch, expected.length));
            commit.arg(how).arg(entry).arg(life(end.expires));
        }
        for Write { key, expected, value, expires } in records {
            let (check, old) = match expected {
                None => ("any", ""),
                Some(None) => ("absent", ""),
                Some(Some(old)) => ("equal", old.as_str()),
            };
            let (how, value) = value.as_deref().map_or(("remove", ""), |value| ("set", value));
            commit.key(format!("{RECORDS}{key}")).arg(check).arg(old).arg(how).arg(value).arg(life(*expires));
        }
        self.run(|connection| commit.invoke(connection))
    }

    fn records(&self, prefix: &str) -> Result<Vec<String>, StoreError> {
        let mut all = Vec::new();
        for keys in self.keys(RECORDS, prefix)?.chunks(100) {
            let keys: Vec<String> = keys.iter().map(|key| format!("{RECORDS}{key}")).collect();
            let values: Vec<Option<String>> =
                self.look(|connection| redis::cmd("MGET").arg(&keys).query(connection))?;
            all.extend(values.into_iter().flatten());
        }
        Ok(all)
    }

    fn logs(&self, prefix: &str) -> Result<Vec<String>, StoreError> {
        self.keys(LOGS, prefix)
    }

    fn sweep(&self) -> Result<(), StoreError> {
        Ok(())
    }
}
