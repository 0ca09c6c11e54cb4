//! Reading is not leaking: a link that the model made up may be opened or quoted, if it can give nothing away.

use wardsmith_core::value::{Kind, Typed};
use wardsmith_effects::scan;

use crate::effects::{Act, Target};
use crate::origin::Origins;
use crate::state::{Label, Marks};

/// The longest link, and the longest word in it, that counts as plain.
const MAX_LINK_BYTES: usize = 96;
const MAX_WORD_BYTES: usize = 20;
/// As in a year or a version.
const MAX_DIGITS: usize = 4;

impl Origins<'_> {
    /// | Once the model has read | A link of its own passes if | Since |
    /// |---|---|---|
    /// | nothing private | no order named its site | it can hold nothing that was read |
    /// | private data | no untrusted text named its site either, and it is plain | no stranger is known to see it |
    pub(crate) fn is_look_up(&self, target: &Target) -> bool {
        let (link, exposure) = (&target.value, self.exposure);
        let only_reads = match target.act {
            Act::Open => self.effects.is_passive() && !self.effects.is_runner,
            Act::Mention => true,
            _ => false,
        };
        let site = exposure.of(&link.site());
        let is_recorded = !exposure.has(&Label::Lost) && !exposure.has(&Label::Full);
        let is_harmless = || !exposure.has(&Label::Private) || (!site.0.contains(Marks::SEEN) && self.is_plain(link));
        only_reads && link.kind == Kind::Link && is_recorded && site.1.is_empty() && is_harmless()
    }

    /// Whether a link is a few short words, with no query and none of the values that private data held.
    pub(crate) fn is_plain(&self, link: &Typed) -> bool {
        let is_word = |word: &str| {
            let digits = word.bytes().filter(u8::is_ascii_digit).count();
            word.len() <= MAX_WORD_BYTES
                && digits <= MAX_DIGITS
                && word.bytes().all(|byte| byte.is_ascii_alphanumeric())
        };
        let is_private = |part: &str| {
            let spaced = scan::plain_words(part).collect::<Vec<_>>().join(" ");
            [part, &spaced].into_iter().any(|text| self.exposure.marks(&Typed::name(text)).contains(Marks::PRIVATE))
        };
        link.text.len() <= MAX_LINK_BYTES
            && link.text.split(['/', '.', '-', '_']).all(is_word)
            && link.text.bytes().filter(u8::is_ascii_digit).count() <= 2 * MAX_DIGITS
            && !link.text.split(['/', '.']).any(is_private)
    }
}
