//! One contract for both backends.

use super::*;

const HOUR: Duration = Duration::from_secs(3600);

fn keeps_the_contract(one: &Store, other: &Store) {
    let (log, key) = (format!("log*{}", crate::digest::random()), format!("key[{}", crate::digest::random()));
    let (expires, nothing) = (later(now(), HOUR), Mark::default());

    let first = Append::after(&nothing, &log, "a", expires);
    assert!(one.commit(Some(&first), &[]).unwrap());
    let claim = Write::swap(key.clone(), None, "mine".into(), expires);
    assert!(
        !other.commit(Some(&Append::after(&nothing, &log, "late", expires)), std::slice::from_ref(&claim)).unwrap()
    );
    assert_eq!(other.get(&key).unwrap(), None, "a commit that fails writes nothing");

    let second = Append::after(&first.end, &log, "b", expires);
    assert!(other.commit(Some(&second), std::slice::from_ref(&claim)).unwrap());
    assert!(!one.commit(Some(&Append::after(&second.end, &log, "c", expires)), &[claim]).unwrap());
    assert!(!one.commit(Some(&Append::after(&first.end, &log, "behind", expires)), &[]).unwrap());
    let foreign = Mark { epoch: "another".into(), ..second.end.clone() };
    assert!(!one.commit(Some(&Append::after(&foreign, &log, "foreign", expires)), &[]).unwrap());
    assert_eq!(one.read(&log, &first.end).unwrap().entries, ["b"]);
    assert_eq!(one.read(&log, &nothing).unwrap().entries, ["a", "b"]);
    assert_eq!(one.backend().logs(&log[..9]).unwrap(), [log.as_str()]);
    assert_eq!(one.backend().records(&key[..9]).unwrap(), ["mine"]);

    assert!(one.commit(Some(&Append::replacing(&second.end, &log, "ab", expires)), &[]).unwrap());
    let tail = other.read(&log, &second.end).unwrap();
    assert_eq!((tail.entries, tail.end.length), (vec!["ab".to_owned()], 1));

    assert_eq!(one.take(&key).unwrap().as_deref(), Some("mine"));
    assert_eq!(other.take(&key).unwrap(), None);

    one.put(key.clone(), "brief".into(), Duration::ZERO).unwrap();
    assert!(one.commit(Some(&Append::after(&tail.end, &log, "last", now())), &[]).unwrap());
    std::thread::sleep(Duration::from_millis(10));
    assert_eq!(other.get(&key).unwrap(), None);
    assert_eq!(other.read(&log, &tail.end).unwrap().end, nothing);
    assert!(other.commit(Some(&Append::after(&nothing, &log, "anew", expires)), &[]).unwrap());
    other.backend().sweep().unwrap();
    assert_eq!(one.read(&log, &nothing).unwrap().entries, ["anew"]);
}

#[test]
fn sqlite_keeps_the_contract() {
    let folder = tempfile::tempdir().unwrap();
    keeps_the_contract(&Store::open_file(folder.path()).unwrap(), &Store::open_file(folder.path()).unwrap());
}

#[test]
#[ignore = "needs a server in WARDSMITH_TEST_REDIS; peers/redis/run starts one"]
fn redis_keeps_the_contract() {
    let url = std::env::var("WARDSMITH_TEST_REDIS").unwrap();
    keeps_the_contract(&Store::open(&url).unwrap(), &Store::open(&url).unwrap());
}

#[test]
fn a_newer_or_foreign_file_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    for (name, sql, message) in [("a", "PRAGMA user_version = 2", "format 2"), ("b", "CREATE TABLE t (x)", "another")] {
        let path = folder.path().join(name);
        rusqlite::Connection::open(&path).unwrap().execute_batch(sql).unwrap();
        assert!(Store::open_file(&path).err().unwrap().to_string().contains(message));
    }
}
