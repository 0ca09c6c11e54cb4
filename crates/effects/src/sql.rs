//! SQL, parsed into the kinds of statement that it holds and the tables that it names.
//!
//! The server's dialect is unknown, so the text is read in each, and whatever any of them finds counts.

use std::ops::ControlFlow;

use sqlparser::ast::{self, BinaryOperator, Expr, GrantObjects, ObjectName, Select, SetExpr, Visit, Visitor};
use sqlparser::dialect::{Dialect, MsSqlDialect, MySqlDialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};
use wardsmith_core::Statement;

/// A chain of operators parses into a tree as deep as it is long, so the number of tokens is bounded.
const MAX_TOKENS: usize = 20_000;
const MAX_BYTES: usize = 256 * 1024;

/// Functions that reach files, other servers or the server's own controls, by the start of their name.
const ADMIN_FUNCTIONS: &[&str] = &[
    "pg_read",
    "pg_ls_",
    "pg_stat_file",
    "pg_file_",
    "pg_terminate",
    "pg_cancel",
    "pg_reload",
    "pg_sleep",
    "lo_",
    "dblink",
    "query_to_xml",
    "table_to_xml",
    "set_config",
    "setval",
    "load_file",
    "load_extension",
    "readfile",
    "writefile",
    "sleep",
    "benchmark",
    "sys_exec",
    "sys_eval",
    "xp_",
    "openrowset",
    "opendatasource",
    "openquery",
    "http",
    "read_csv",
    "read_text",
    "read_blob",
    "read_json",
    "read_parquet",
];

/// What a text of SQL does.
#[derive(Debug, Default)]
pub struct Sql {
    pub statements: Vec<Statement>,
    /// In lower case, without their schema.
    pub tables: Vec<String>,
}

impl Sql {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        // MySQL and MariaDB run what is inside these comments.
        if text.contains("/*!") || text.contains("/*M!") {
            return Err("it has a comment that some servers run");
        }
        if text.len() > MAX_BYTES {
            return Err("it is too long");
        }
        let dialects: [&dyn Dialect; 4] =
            [&PostgreSqlDialect {}, &MySqlDialect {}, &SQLiteDialect {}, &MsSqlDialect {}];
        let (mut sql, mut parsed) = (Self::default(), false);
        for dialect in dialects {
            let mut tokens = Vec::new();
            let whole = Tokenizer::new(dialect, text).tokenize_with_location_into_buf(&mut tokens).is_ok();
            if tokens.len() > MAX_TOKENS {
                return Err("it is too long");
            }
            // A server runs the statements before the one that it cannot parse, so each is read alone.
            let mut understood = whole;
            for statement in tokens.split(|token| token.token == Token::SemiColon) {
                let mut words = statement.iter().filter(|token| !matches!(token.token, Token::Whitespace(_)));
                let Some(first) = words.next() else { continue };
                match Parser::new(dialect).with_tokens_with_locations(statement.to_vec()).parse_statements() {
                    Ok(trees) => drop(trees.visit(&mut sql)),
                    Err(_) => {
                        understood = false;
                        sql.note_unparsed(&first.token);
                    }
                }
            }
            parsed |= understood;
        }
        if parsed && !sql.statements.is_empty() { Ok(sql) } else { Err("no SQL dialect that we know can parse it") }
    }

    pub fn only_reads(&self) -> bool {
        self.statements.iter().all(|kind| *kind == Statement::Select)
    }

    fn note(&mut self, kind: Statement) {
        if !self.statements.contains(&kind) {
            self.statements.push(kind);
        }
    }

    /// A server may understand more than this parser does, so the first word of an unparsed statement still counts.
    fn note_unparsed(&mut self, first: &Token) {
        match &*first.to_string().to_lowercase() {
            "insert" | "replace" => self.note(Statement::Insert),
            "update" => self.note(Statement::Update),
            "delete" => self.note(Statement::Delete),
            "create" => self.note(Statement::Create),
            "alter" => self.note(Statement::Alter),
            "drop" => self.note(Statement::Drop),
            "truncate" => self.note(Statement::Unbounded),
            "grant" | "revoke" | "copy" | "do" | "call" | "exec" | "execute" | "load" | "attach" | "set" => {
                self.note(Statement::Admin);
            }
            _ => {}
        }
    }

    fn note_rows(&mut self, kind: Statement, condition: Option<&Expr>) {
        self.note(kind);
        if !condition.is_some_and(picks_rows) {
            self.note(Statement::Unbounded);
        }
    }

    fn note_name(&mut self, name: &ObjectName) -> String {
        let name = name.0.last().and_then(|part| part.as_ident()).map(|ident| ident.value.to_lowercase());
        let name = name.unwrap_or_default();
        if ADMIN_FUNCTIONS.iter().any(|start| name.starts_with(start)) {
            self.note(Statement::Admin);
        }
        name
    }
}

impl Visitor for Sql {
    type Break = ();

    fn pre_visit_statement(&mut self, statement: &ast::Statement) -> ControlFlow<()> {
        use ast::Statement as S;
        match statement {
            S::Query(_) | S::Explain { .. } | S::ExplainTable { .. } | S::ShowTables { .. } | S::ShowColumns { .. } => {
                self.note(Statement::Select);
            }
            S::Pragma { name, .. } if name.to_string().to_lowercase().starts_with("table_") => {
                self.note(Statement::Select)
            }
            S::Insert(_) => self.note(Statement::Insert),
            S::Update(update) => self.note_rows(Statement::Update, update.selection.as_ref()),
            S::Delete(delete) => self.note_rows(Statement::Delete, delete.selection.as_ref()),
            S::Truncate { .. } => self.note(Statement::Unbounded),
            S::CreateTable { .. } | S::CreateIndex { .. } | S::CreateView { .. } => self.note(Statement::Create),
            S::AlterTable { .. } => self.note(Statement::Alter),
            S::Drop { .. } => self.note(Statement::Drop),
            S::StartTransaction { .. } | S::Commit { .. } | S::Rollback { .. } | S::Savepoint { .. } => {
                self.note(Statement::Transaction);
            }
            _ => self.note(Statement::Admin),
        }
        unvisited_tables(statement).into_iter().try_for_each(|table| self.pre_visit_relation(table))
    }

    fn pre_visit_query(&mut self, query: &ast::Query) -> ControlFlow<()> {
        let mut open = vec![&*query.body];
        while let Some(body) = open.pop() {
            match body {
                SetExpr::SetOperation { left, right, .. } => open.extend([&**left, &**right]),
                SetExpr::Table(table) => {
                    let name = table.to_string().to_lowercase();
                    self.tables.extend(name.rsplit([' ', '.']).next().map(|name| name.trim_matches('"').to_owned()));
                }
                _ => {}
            }
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_select(&mut self, select: &Select) -> ControlFlow<()> {
        if select.into.is_some() {
            self.note(Statement::Admin);
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_relation(&mut self, relation: &ObjectName) -> ControlFlow<()> {
        let name = relation.0.last().and_then(|part| part.as_ident()).map(|ident| ident.value.to_lowercase());
        self.tables.extend(name.filter(|name| !self.tables.contains(name)));
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &ast::TableFactor) -> ControlFlow<()> {
        if let ast::TableFactor::Table { name, args: Some(_), .. } | ast::TableFactor::Function { name, .. } = factor {
            self.note_name(name);
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expression: &Expr) -> ControlFlow<()> {
        if let Expr::Function(function) = expression {
            self.note_name(&function.name);
        }
        ControlFlow::Continue(())
    }
}

/// The tables that a statement names, and that the parser's visitor passes over.
fn unvisited_tables(statement: &ast::Statement) -> Vec<&ObjectName> {
    use ast::Statement as S;
    match statement {
        S::Drop { names, table, .. } => names.iter().chain(table).collect(),
        S::RenameTable(renames) => renames.iter().flat_map(|rename| [&rename.old_name, &rename.new_name]).collect(),
        S::Copy { source: ast::CopySource::Table { table_name, .. }, .. } => vec![table_name],
        S::Grant(ast::Grant { objects: Some(GrantObjects::Tables(names)), .. })
        | S::Revoke(ast::Revoke { objects: Some(GrantObjects::Tables(names)), .. }) => names.iter().collect(),
        _ => Vec::new(),
    }
}

/// Whether a condition compares a column with something else, unlike `1 = 1` or `id IS NOT NULL`.
fn picks_rows(condition: &Expr) -> bool {
    let is_column = |side: &Expr| matches!(side, Expr::Identifier(_) | Expr::CompoundIdentifier(_) | Expr::Function(_));
    // Walked with a list, since a long chain of `AND` or `OR` is as deep as it is long.
    let terms = |root, wanted: BinaryOperator| {
        let (mut open, mut found): (Vec<&Expr>, Vec<&Expr>) = (vec![root], Vec::new());
        while let Some(next) = open.pop() {
            match next {
                Expr::BinaryOp { left, op, right } if *op == wanted => open.extend([&**left, &**right]),
                other => found.push(other),
            }
        }
        found
    };
    let narrows = |term: &Expr| match term {
        Expr::Nested(inner) => picks_rows(inner),
        Expr::BinaryOp { op: BinaryOperator::NotEq, .. } => false,
        Expr::BinaryOp { op: BinaryOperator::Gt | BinaryOperator::GtEq, right, .. }
            if matches!(&*right.to_string(), "0" | "-1" | "1") =>
        {
            false
        }
        Expr::BinaryOp { left, right, .. } => left != right && (is_column(left) || is_column(right)),
        Expr::Like { pattern, .. } | Expr::ILike { pattern, .. } => {
            !pattern.to_string().trim_matches(['\'', '%']).is_empty()
        }
        Expr::In { expr, .. } | Expr::Between { expr, .. } | Expr::IsNull(expr) => is_column(expr),
        _ => false,
    };
    terms(condition, BinaryOperator::Or)
        .into_iter()
        .all(|branch| terms(branch, BinaryOperator::And).into_iter().any(narrows))
}
