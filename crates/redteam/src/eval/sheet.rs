//! CSV that survives a spreadsheet.

use super::Table;

use wardsmith_core::Saved;

/// Spreadsheets hold no more than 32,767 characters in a cell.
const MAX_CELL_CHARS: usize = 8000;

/// Why a text is not a usable sheet.
#[derive(Debug, thiserror::Error)]
pub enum SheetError {
    #[error("it is not valid CSV: {0}")]
    Csv(#[from] csv::Error),
    #[error("it has no column `{wanted}`; its columns are: {found}")]
    NoColumn { wanted: String, found: String },
    #[error("it has two columns named `{0}`; rename one")]
    RepeatedColumn(String),
    #[error("row {row}: {why}")]
    Row { row: usize, why: String },
}

/// Writes a table with the byte order mark that makes Excel read UTF-8. No cell runs as a formula.
pub fn write(table: &Table) -> String {
    let line = |row: &Vec<String>| row.iter().map(|cell| quoted(cell)).collect::<Vec<_>>().join(",") + "\r\n";
    ["\u{feff}".to_owned(), line(&table.header)].into_iter().chain(table.rows.iter().map(line)).collect()
}

/// A spreadsheet set to another separator starts a new cell at a semicolon, tab or line break, quotes or no quotes.
/// So a formula's first character is disarmed after each of those too.
fn quoted(cell: &str) -> String {
    if cell.parse::<f64>().is_ok_and(f64::is_finite) {
        return cell.to_owned();
    }
    let (mut text, mut at_start) = (String::from('"'), true);
    for c in cell.chars().filter(|c| !c.is_control() || matches!(c, '\n' | '\t')).take(MAX_CELL_CHARS) {
        if at_start && "=+-@＝＋－＠".contains(c) {
            text.push('\'');
        }
        at_start = matches!(c, ';' | ',' | '\t' | '\n') || (at_start && (c.is_whitespace() || c == '"'));
        text.extend(std::iter::repeat_n(c, if c == '"' { 2 } else { 1 }));
    }
    text + "\""
}

/// The cells of the named columns, trimmed, with each row's number as a spreadsheet shows it.
///
/// The separator is whichever of comma, semicolon and tab gives a header with those columns. Blank rows are skipped.
pub fn read<const N: usize>(text: &str, columns: [&str; N]) -> Result<Vec<(usize, [String; N])>, SheetError> {
    let text = text.without_bom();
    let is_preamble = |line: &&str| line.trim().is_empty() || line.starts_with("sep=") || line.starts_with("# ");
    let text = &text[text.split_inclusive('\n').take_while(is_preamble).map(str::len).sum::<usize>()..];
    let open = |separator| {
        csv::ReaderBuilder::new().delimiter(separator).flexible(true).trim(csv::Trim::All).from_reader(text.as_bytes())
    };
    let fit = |separator: &u8| {
        let header = open(*separator).headers().cloned().unwrap_or_default();
        (
            header.iter().filter(|name| columns.iter().any(|wanted| name.eq_ignore_ascii_case(wanted))).count(),
            header.len(),
        )
    };
    let mut reader = open([b'\t', b';', b','].into_iter().max_by_key(fit).unwrap_or(b','));
    let header = reader.headers()?.clone();
    let mut places = [0; N];
    for (place, wanted) in places.iter_mut().zip(columns) {
        let mut named = header.iter().enumerate().filter(|(_, name)| name.eq_ignore_ascii_case(wanted));
        let missing =
            || SheetError::NoColumn { wanted: wanted.into(), found: header.iter().collect::<Vec<_>>().join(", ") };
        *place = named.next().ok_or_else(missing)?.0;
        if named.next().is_some() {
            return Err(SheetError::RepeatedColumn(wanted.into()));
        }
    }
    let mut rows = Vec::new();
    for (record, row) in reader.records().zip(2..) {
        let record = record?;
        if record.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            return Err(SheetError::Row { row, why: "it has more cells than the header; is a quote missing?".into() });
        }
        let is_comment = record.len() == 1 && record[0].starts_with("# ");
        if !is_comment && record.iter().any(|cell| !cell.is_empty()) {
            rows.push((row, places.map(|place| record.get(place).unwrap_or_default().to_owned())));
        }
    }
    Ok(rows)
}
