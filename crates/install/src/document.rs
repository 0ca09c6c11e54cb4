//! JSON with comments, edited by replacing spans of its text.

use std::ops::Range;

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::{Token, TokenAndRange};
use jsonc_parser::{CollectOptions, CommentCollectionStrategy};
use wardsmith_core::Saved;
use wardsmith_gateway::layout::{DIALECT, Placed, entries};

/// A span, and the text that takes its place.
pub(super) type Edit = (Range<usize>, String);

pub(super) struct Document<'a> {
    /// The byte order mark, if there is one. Spans count from after it.
    mark: &'a str,
    text: &'a str,
    /// `None` for a file of nothing but space and comments.
    pub root: Option<Object<'a>>,
    tokens: Vec<TokenAndRange<'a>>,
}

/// One server's entry, and where it is.
pub(super) struct Listed<'a> {
    pub name: String,
    pub project: Option<String>,
    section: &'static [&'static str],
    pub span: Range<usize>,
    pub text: &'a str,
}

impl Listed<'_> {
    pub(crate) fn is_the_same_server(&self, other: &Listed) -> bool {
        (&self.name, &self.project, self.section) == (&other.name, &other.project, other.section)
    }
}

pub(super) fn span(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}

impl<'a> Document<'a> {
    pub(crate) fn parse(whole: &'a str) -> Result<Self, String> {
        let text = whole.without_bom();
        let collect = CollectOptions { comments: CommentCollectionStrategy::AsTokens, tokens: true };
        let parsed = jsonc_parser::parse_to_ast(text, &collect, &DIALECT).map_err(|error| error.to_string())?;
        let root = match parsed.value {
            None => None,
            Some(Value::Object(root)) => Some(root),
            Some(_) => return Err("it is not a JSON object".into()),
        };
        Ok(Self { mark: &whole[..whole.len() - text.len()], text, root, tokens: parsed.tokens.unwrap_or_default() })
    }

    /// Every server's entry, in each place where some client keeps them.
    pub(crate) fn servers(&self) -> Result<Vec<Listed<'a>>, String> {
        let Some(root) = &self.root else { return Ok(Vec::new()) };
        let listed = |Placed { name, project, section, fields }| Listed {
            name: name.to_owned(),
            project: project.map(str::to_owned),
            section,
            span: span(fields),
            text: self.source(fields),
        };
        Ok(entries(root)?.into_iter().map(listed).collect())
    }

    /// Where each comment is.
    pub(crate) fn comments(&self) -> impl Iterator<Item = Range<usize>> {
        self.tokens.iter().filter(is_comment).map(span)
    }

    /// A node as it is written.
    pub(crate) fn source(&self, node: &impl Ranged) -> &'a str {
        &self.text[span(node)]
    }

    /// Where the first token or comment at or after an offset starts.
    pub(crate) fn next_token(&self, offset: usize) -> usize {
        self.tokens_from(offset).next().map_or(offset, |token| token.start())
    }

    /// What to put between a new item and the one at an offset: a line break and its indent, if it starts a line.
    pub(crate) fn gap_before(&self, offset: usize) -> &'a str {
        let indented = self.text[..offset].trim_end_matches([' ', '\t']);
        match indented.strip_suffix("\r\n").or_else(|| indented.strip_suffix('\n')) {
            Some(previous) => &self.text[previous.len()..offset],
            None => " ",
        }
    }

    /// Takes neighbouring items out of an array or object, with one comma each. Comments among them stay.
    pub(crate) fn removal(&self, items: Range<usize>) -> Edit {
        let comma = |token: Option<&TokenAndRange>| token.filter(|token| token.token == Token::Comma).map(span);
        let after = comma(self.tokens_from(items.end).find(|token| !is_comment(token)));
        let before = comma(self.tokens.iter().rfind(|token| token.end() <= items.start && !is_comment(token)));
        let removed = match (after, before) {
            (Some(after), _) => items.start..self.next_token(after.end),
            (None, Some(before)) => before.start..items.end,
            (None, None) => items,
        };
        let comments =
            self.tokens_from(removed.start).take_while(|token| token.end() <= removed.end).filter(is_comment);
        let kept = comments.map(|comment| &self.text[comment.start()..self.next_token(comment.end())]).collect();
        (removed, kept)
    }

    fn tokens_from(&self, offset: usize) -> impl Iterator<Item = &TokenAndRange<'a>> {
        self.tokens[self.tokens.partition_point(|token| token.start() < offset)..].iter()
    }

    /// The text with edits made. They must not overlap.
    pub(crate) fn edited(&self, mut edits: Vec<Edit>) -> String {
        edits.sort_by_key(|(span, _)| (span.start, span.end));
        let (mut edited, mut done) = (self.mark.to_owned(), 0);
        for (span, text) in edits {
            edited.extend([&self.text[done..span.start], &text]);
            done = span.end;
        }
        edited + &self.text[done..]
    }
}

fn is_comment(token: &&TokenAndRange) -> bool {
    matches!(token.token, Token::CommentLine(_) | Token::CommentBlock(_))
}
