use wardsmith_core::Statement;
use wardsmith_effects::sql::Sql;

#[test]
fn pure_functions_and_descriptions_only_read() {
    for text in [
        "SELECT date_trunc('week', at), count(*) FILTER (WHERE a), string_agg(DISTINCT lower(b), ',') FROM t GROUP BY 1",
        "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY a), now() - interval '1 day', current_date FROM t",
        "SELECT pg_catalog.format_type(atttypid, atttypmod) FROM pg_catalog.pg_attribute",
        "SELECT * FROM generate_series(1, 3) AS g(n), LATERAL jsonb_each(x) WHERE n = ANY (ARRAY[1])",
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT CAST(n AS varchar(3)) FROM r",
        "SELECT DATE_FORMAT(a, '%Y'), GROUP_CONCAT(b SEPARATOR ',') FROM `t`",
        "SELECT TOP 3 ISNULL(a, 0), DATEADD(day, 1, GETDATE()) FROM [t] WITH (NOLOCK)",
        "SELECT * EXCEPT (a), SAFE_DIVIDE(b, c) FROM `p.d.t`",
        "SELECT strftime('%Y', a) FROM t WHERE b = 'pg_sleep(1)'",
        "SHOW DATABASES",
        "SHOW CREATE TABLE t",
        "SHOW search_path",
        "DESCRIBE t",
        "EXPLAIN SELECT 1",
        "PRAGMA table_info(t)",
        "pragma main.index_list('t');",
        "PRAGMA user_version",
    ] {
        assert!(Sql::parse(text).is_ok_and(|sql| sql.only_reads()), "{text}: {:?}", Sql::parse(text));
    }
}

#[test]
fn any_other_function_or_pragma_is_administration() {
    for text in [
        "SELECT pg_promote()",
        "SELECT archive_old_rows()",
        "SELECT nextval('s')",
        "SELECT s.nextval",
        "SELECT app.lower(a) FROM t",
        "SELECT \"pg_sleep\"(1)",
        "SELECT * FROM net.http_get('https://a.test')",
        "SELECT * FROM t, LATERAL unheard_of(a)",
        "SELECT 1 FROM t ORDER BY (SELECT coalesce(GET_LOCK('a', 9), 0))",
        "SELECT count(*) OVER (PARTITION BY unheard_of(a)) FROM t",
        "SELECT * FROM 'https://a.test/b.csv'",
        "INSERT INTO t VALUES (load_file('/etc/shadow'))",
        "EXPLAIN ANALYZE SELECT unheard_of()",
        "PRAGMA writable_schema = 1",
        "PRAGMA journal_mode(off)",
        "PRAGMA wal_checkpoint",
        "SHOW a DROP TABLE t",
    ] {
        assert!(
            Sql::parse(text).is_ok_and(|sql| sql.statements.contains(&Statement::Admin)),
            "{text}: {:?}",
            Sql::parse(text)
        );
    }
}
