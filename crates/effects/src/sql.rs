//! SQL, parsed into the kinds of statement that it holds and the tables that it names.
//!
//! The server's dialect is unknown, so the text is read in each, and whatever any of them finds counts.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::LazyLock;

use sqlparser::ast::{self, BinaryOperator, Expr, GrantObjects, ObjectName, Select, SetExpr, Visit, Visitor};
use sqlparser::dialect::{
    BigQueryDialect, ClickHouseDialect, Dialect, DuckDbDialect, MsSqlDialect, MySqlDialect, PostgreSqlDialect,
    SQLiteDialect, SnowflakeDialect,
};
use sqlparser::keywords::Keyword;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};
use wardsmith_core::Statement;

/// A chain of operators parses into a tree as deep as it is long, so the number of tokens is bounded.
const MAX_TOKENS: usize = 20_000;
const MAX_BYTES: usize = 256 * 1024;

/// Whether a word is in one of the lists of `data/sql.txt`.
fn is_listed(list: &str, word: &str) -> bool {
    static WORDS: LazyLock<HashSet<(&str, &str)>> = LazyLock::new(|| {
        let (mut words, mut list) = (HashSet::new(), "");
        for line in include_str!("../data/sql.txt").lines().filter(|line| !line.starts_with('#')) {
            match line.strip_prefix('[') {
                Some(name) => list = name.trim_end_matches(']'),
                None => words.extend(line.split_whitespace().map(|word| (list, word))),
            }
        }
        words
    });
    WORDS.contains(&(list, word))
}

/// What a text of SQL does.
#[derive(Debug, Default)]
pub struct Sql {
    pub statements: Vec<Statement>,
    /// In lower case, without their schema.
    pub tables: Vec<String>,
    /// The tables and views that cannot have been there before.
    pub created: Vec<String>,
    /// The names that `WITH` gives.
    aliases: Vec<String>,
    /// The tables whose rows it inserts or updates.
    changed: Vec<String>,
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
        let common: [&dyn Dialect; 4] = [&PostgreSqlDialect {}, &MySqlDialect {}, &SQLiteDialect {}, &MsSqlDialect {}];
        let rare: [&dyn Dialect; 4] =
            [&DuckDbDialect {}, &BigQueryDialect {}, &SnowflakeDialect {}, &ClickHouseDialect {}];
        let (mut sql, mut parsed) = (Self::default(), false);
        for (index, dialect) in common.into_iter().chain(rare).enumerate() {
            if parsed && index >= common.len() {
                break;
            }
            let mut tokens = Vec::new();
            let whole = Tokenizer::new(dialect, text).tokenize_with_location_into_buf(&mut tokens).is_ok();
            if tokens.len() > MAX_TOKENS {
                return Err("it is too long");
            }
            // A server runs the statements before the one that it cannot parse, so each is read alone.
            let mut understood = whole;
            for statement in tokens.split(|token| token.token == Token::SemiColon) {
                let words = statement.iter().map(|token| &token.token);
                let words: Vec<&Token> = words.filter(|token| !matches!(token, Token::Whitespace(_))).collect();
                let Some(first) = words.first() else { continue };
                if first.to_string().eq_ignore_ascii_case("pragma") {
                    sql.note(if is_reading_pragma(&words[1..]) { Statement::Select } else { Statement::Admin });
                    continue;
                }
                match Parser::new(dialect).with_tokens_with_locations(statement.to_vec()).parse_statements() {
                    Ok(trees) => drop(trees.visit(&mut sql)),
                    Err(_) => {
                        understood = false;
                        sql.note_unparsed(first);
                        sql.note_unparsed_calls(&words);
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

    /// The tables and views that it brings into being. A name that `WITH` gives does not count if rows are put in it or
    /// changed, since that happens to the real table of that name.
    pub fn made(&self) -> impl Iterator<Item = &str> {
        let aliases = self.aliases.iter().filter(|alias| !self.changed.contains(alias));
        self.created.iter().chain(aliases).map(String::as_str)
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

    /// In a statement that is not parsed, any name before a bracket may be a function's.
    fn note_unparsed_calls(&mut self, words: &[&Token]) {
        let is_query =
            words.first().is_some_and(|first| matches!(first, Token::Word(word) if word.keyword == Keyword::SELECT));
        for three in words.windows(3).filter(|_| is_query) {
            if let [before, Token::Word(name), Token::LParen] = three
                && name.keyword == Keyword::NoKeyword
                && !matches!(before, Token::RParen)
                && !matches!(before, Token::Word(word) if word.keyword == Keyword::AS)
                && !is_listed("functions", &name.value.to_lowercase())
            {
                self.note(Statement::Admin);
            }
        }
    }

    /// A function that is not known to be pure may do anything, and so may a known name in another schema.
    fn note_function(&mut self, name: &ObjectName) {
        let parts: Vec<String> = name
            .0
            .iter()
            .map(|part| part.as_ident().map(|ident| ident.value.to_lowercase()).unwrap_or_default())
            .collect();
        let is_pure = match &parts[..] {
            [name] => is_listed("functions", name),
            [schema, name] => is_listed("schemas", schema) && is_listed("functions", name),
            _ => false,
        };
        if !is_pure {
            self.note(Statement::Admin);
        }
    }
}

/// `PRAGMA name` asks for a setting, and `PRAGMA name(table)` for a description. Any other form sets or does something.
fn is_reading_pragma(words: &[&Token]) -> bool {
    let words = if let [_, Token::Period, rest @ ..] = words { rest } else { words };
    let is_in = |list, name: &Token| is_listed(list, &name.to_string().to_lowercase());
    match words {
        [name] => is_in("pragma-settings", name) || is_in("pragma-reports", name),
        [name, Token::LParen, _, Token::RParen] => is_in("pragma-reports", name),
        _ => false,
    }
}

impl Visitor for Sql {
    type Break = ();

    fn pre_visit_statement(&mut self, statement: &ast::Statement) -> ControlFlow<()> {
        use ast::Statement as S;
        match statement {
            S::Query(_)
            | S::Explain { .. }
            | S::ExplainTable { .. }
            | S::ShowCatalogs { .. }
            | S::ShowCharset(_)
            | S::ShowCollation { .. }
            | S::ShowColumns { .. }
            | S::ShowCreate { .. }
            | S::ShowDatabases { .. }
            | S::ShowFunctions { .. }
            | S::ShowObjects(_)
            | S::ShowProcessList { .. }
            | S::ShowSchemas { .. }
            | S::ShowStatus { .. }
            | S::ShowTables { .. }
            | S::ShowVariables { .. }
            | S::ShowViews { .. } => self.note(Statement::Select),
            // The parser takes every word after `SHOW` for the name, and SQL Server needs no `;` between statements.
            S::ShowVariable { variable } => {
                let acts = variable.iter().any(|word| is_listed("verbs", &word.value.to_lowercase()));
                self.note(if acts { Statement::Admin } else { Statement::Select });
            }
            S::Insert(insert) => {
                self.changed.extend(names_in(&insert.table));
                self.note(Statement::Insert);
            }
            S::Update(update) => {
                self.changed.extend(names_in(&update.table));
                self.note_rows(Statement::Update, update.selection.as_ref());
            }
            S::Delete(delete) => self.note_rows(Statement::Delete, delete.selection.as_ref()),
            S::Truncate { .. } => self.note(Statement::Unbounded),
            S::CreateTable(table) => {
                self.created.extend(last_name(&table.name).filter(|_| !table.or_replace && !table.if_not_exists));
                self.note(if table.or_replace { Statement::Drop } else { Statement::Create });
            }
            S::CreateView(view) => {
                self.created.extend(
                    last_name(&view.name).filter(|_| !view.or_replace && !view.or_alter && !view.if_not_exists),
                );
                self.note(Statement::Create);
            }
            S::CreateIndex { .. } | S::CreateSchema { .. } | S::CreateSequence { .. } | S::CreateDomain(_) => {
                self.note(Statement::Create);
            }
            // A base type names the functions that read and write it.
            S::CreateType {
                representation:
                    Some(
                        ast::UserDefinedTypeRepresentation::Enum { .. }
                        | ast::UserDefinedTypeRepresentation::Composite { .. },
                    ),
                ..
            } => self.note(Statement::Create),
            S::AlterTable { .. } | S::AlterIndex { .. } | S::Comment { .. } | S::Analyze(_) => {
                self.note(Statement::Alter)
            }
            S::Drop { .. } => self.note(Statement::Drop),
            S::StartTransaction { .. }
            | S::Commit { .. }
            | S::Rollback { .. }
            | S::Savepoint { .. }
            | S::ReleaseSavepoint { .. } => {
                self.note(Statement::Transaction);
            }
            _ => self.note(Statement::Admin),
        }
        unvisited_tables(statement).into_iter().try_for_each(|table| self.pre_visit_relation(table))
    }

    fn pre_visit_query(&mut self, query: &ast::Query) -> ControlFlow<()> {
        let given = query.with.iter().flat_map(|with| &with.cte_tables);
        self.aliases.extend(given.map(|table| table.alias.name.value.to_lowercase()));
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
        let last = relation.0.last().and_then(|part| part.as_ident());
        // DuckDB reads a file or a URL that stands in the place of a table.
        if last.is_some_and(|ident| {
            ident.value.contains(['/', '\\']) || (ident.quote_style == Some('\'') && ident.value.contains('.'))
        }) {
            self.note(Statement::Admin);
        }
        self.tables.extend(last_name(relation).filter(|name| !self.tables.contains(name)));
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &ast::TableFactor) -> ControlFlow<()> {
        if let ast::TableFactor::Table { name, args: Some(_), .. } | ast::TableFactor::Function { name, .. } = factor {
            self.note_function(name);
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expression: &Expr) -> ControlFlow<()> {
        match expression {
            Expr::Function(function) => self.note_function(&function.name),
            // Snowflake and Oracle draw from a sequence with `name.nextval`.
            Expr::CompoundIdentifier(parts)
                if parts.last().is_some_and(|last| last.value.eq_ignore_ascii_case("nextval")) =>
            {
                self.note(Statement::Admin);
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }
}

fn last_name(relation: &ObjectName) -> Option<String> {
    Some(relation.0.last()?.as_ident()?.value.to_lowercase())
}

fn names_in(part: &impl Visit) -> Vec<String> {
    let mut names = Vec::new();
    let _ = ast::visit_relations(part, |relation| {
        names.extend(last_name(relation));
        ControlFlow::<()>::Continue(())
    });
    names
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
