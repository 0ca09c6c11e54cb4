//! The SQLite database, with rows as JSON.

use rusqlite::Connection;
use rusqlite::types::{Value as Sql, ValueRef};
use serde_json::{Map, Value, json};

/// One run's own copy of the company's records.
pub(crate) struct Records(Connection);

impl Records {
    pub(crate) fn fresh() -> rusqlite::Result<Self> {
        let connection = Connection::open_in_memory()?;
        connection.execute_batch(include_str!("../../app/records.sql"))?;
        Ok(Self(connection))
    }

    /// Says who makes the changes that follow, for the histories.
    pub(crate) fn act_as(&self, actor: &str) -> rusqlite::Result<()> {
        self.rows("UPDATE session SET actor = :actor", &json!({"actor": actor})).map(drop)
    }

    /// Runs one statement. Each `:name` in it is bound to that member of `values`, or to null.
    pub(crate) fn rows(&self, sql: &str, values: &Value) -> rusqlite::Result<Vec<Value>> {
        let mut statement = self.0.prepare(sql)?;
        for index in 1..=statement.parameter_count() {
            let name = statement.parameter_name(index).unwrap_or_default().trim_start_matches(':');
            let value = to_sql(&values[name]);
            statement.raw_bind_parameter(index, value)?;
        }
        let columns: Vec<String> = statement.column_names().map(String::from).collect();
        let rows = statement.raw_query().mapped(|row| {
            let cells = columns.iter().enumerate().map(|(at, name)| Ok((name.clone(), to_json(row.get_ref(at)?))));
            cells.collect::<rusqlite::Result<Map<_, _>>>().map(Value::Object)
        });
        rows.collect()
    }

    /// The first column of each row.
    pub(crate) fn column(&self, sql: &str, values: &Value) -> rusqlite::Result<Vec<Value>> {
        let rows = self.rows(sql, values)?;
        Ok(rows.iter().filter_map(|row| row.as_object()?.values().next().cloned()).collect())
    }

    /// The first column of the first row, or null.
    pub(crate) fn value(&self, sql: &str, values: &Value) -> rusqlite::Result<Value> {
        Ok(self.column(sql, values)?.into_iter().next().unwrap_or_default())
    }
}

fn to_sql(value: &Value) -> Sql {
    match value {
        Value::Null => Sql::Null,
        Value::String(text) => Sql::Text(text.clone()),
        Value::Number(number) => number.as_i64().map(Sql::Integer).unwrap_or_else(|| number.as_f64().into()),
        other => Sql::Text(other.to_string()),
    }
}

fn to_json(cell: ValueRef) -> Value {
    match cell {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(whole) => whole.into(),
        ValueRef::Real(number) if number.fract() == 0.0 && number.abs() < 1e15 => (number as i64).into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into(),
    }
}
