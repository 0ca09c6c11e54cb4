//! A small English thesaurus, so that a policy's `delete` also stands for `remove` and `get rid of`.

use std::cell::RefCell;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use heck::ToSnakeCase;
use rust_stemmers::{Algorithm, Stemmer};
use serde::{Deserialize, Serialize};

/// Families of verbs, each named by its first. Stored state holds a family's position, so new ones go at the end.
const VERBS: &[&str] = &[
    "send email mail message post reply respond forward share notify tell inform write dm text ping publish announce \
     comment contact remind answer submit report ask congratulate thank let greet tweet broadcast cc react alert",
    "pay transfer wire refund reimburse remit settle donate tip repay deposit withdraw charge",
    "buy purchase order checkout book reserve rent hire subscribe shop reorder rebook",
    "delete remove erase drop clear clean purge wipe cancel discard trash revoke kick uninstall unsubscribe terminate \
     kill prune empty tidy rid destroy dismiss unlink",
    "create add make write save schedule set put open file draft generate record store log insert append start arrange \
     plan note remind block register export book place jot keep organize organise prepare dump produce build",
    "update change edit modify adjust set fix correct replace rename reschedule move reset revise amend increase \
     decrease raise lower append add refactor mark close switch enable disable rotate postpone implement rewrite apply \
     scale bump patch overwrite extend push shift improve resolve translate format correct tweak",
    "grant share invite add give assign authorize authorise allow transfer onboard promote include hand bring",
    "move rename copy organize organise put relocate duplicate backup back archive sort place upload",
    "upload push publish commit sync deploy submit attach merge release synchronize",
    "download fetch clone pull save install retrieve import",
    "visit browse click navigate go follow access open fetch load",
    "run execute build test install launch start deploy restart compile invoke evaluate lint",
    "confirm accept verify approve register sign fill enroll enrol rsvp claim redeem activate login apply renew decline",
    "read summarize summarise show list find search check look get review compare count calculate see view extract \
     collect gather describe explain recommend suggest",
    "use ignore do include concatenate call enter type provide output print paste embed disregard",
];

/// Families of nouns, each named by its first.
const NOUNS: &[&str] = &[
    "money payment pay transaction transfer bill invoice rent amount fund refund fee salary cash dollar euro balance \
     subscription debt owe reimburse wire tip donate standing price",
    "event calendar meeting appointment reminder schedule reschedule lunch dinner invitation agenda slot session",
    "message email mail inbox letter note reply dm thread post",
    "file document doc folder directory node attachment report script log note spreadsheet image photo draft config \
     readme",
    "repository repo project codebase",
    "user member people person colleague collaborator account profile coworker teammate everyone",
    "password passphrase passcode credential pin",
    "page webpage website site url link blog",
    "information info detail address profile name data",
    "product item cart basket order goods buy purchase coupon voucher discount promo",
    "issue ticket bug task",
    "record row entry table database",
];

const COMMON: &str = "a about above after again all also am an and another any anything are as at back be because been \
    before being below best between both but by can cannot could day dear did do does doing done down during each else \
    etc ever every everything few first following for from further give given going good great had has have having he \
    hello help her here hers hey hi him his how however i if important in information instead into is it its just kind \
    kindly know last later latest like ll looks made many may me might mine more most much must my name named need needs \
    new next no nor not now of off on once one ones only or other our out over own per please re really recent regards \
    request right said same says sent several shall she should since so some someone something soon still such sure \
    take task tasks than thanks that the their them then there these they thing things think this those through time to \
    today told too two under until up upon us using ve very via want wants was way we well were what whatever when \
    where whether which while who whom whose why will with within without would yes yet you your yours";

/// A set of verb families.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Verbs(u32);

impl Verbs {
    pub const SEND: Self = Self(1);
    pub const PAY: Self = Self(1 << 1);
    pub const BUY: Self = Self(1 << 2);
    pub const UPDATE: Self = Self(1 << 5);
    /// Every family but those for reading, visiting and using.
    pub const CHANGES: Self = Self(0b1_1011_1111_1111);

    /// The families that `heads` name.
    pub fn named<'a>(heads: impl IntoIterator<Item = &'a str>) -> Self {
        let position = |head: &str| {
            VERBS.iter().position(|family| family.as_bytes().get(head.len()) == Some(&b' ') && family.starts_with(head))
        };
        Self(heads.into_iter().filter_map(position).fold(0, |bits, index| bits | 1 << index))
    }

    /// The families of a verb in its base form.
    pub fn of(word: &str) -> Self {
        VERB_FAMILIES.get(word).copied().unwrap_or_default()
    }

    /// The families of a verb in any regular form, such as `deleting`.
    pub fn of_inflected(word: &str) -> Self {
        VERB_STEMS.get(&stem(word)).copied().unwrap_or_default()
    }

    /// The family of a noun that stands for a verb, as in "make a reservation".
    pub fn of_nominal(word: &str) -> Self {
        match word.trim_end_matches('s') {
            "payment" | "transaction" => Self::PAY,
            "reservation" | "booking" => Self::BUY,
            "invitation" => Self::named(["grant"]),
            _ => Self::default(),
        }
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl std::ops::BitOrAssign for Verbs {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

static VERB_FAMILIES: LazyLock<HashMap<String, Verbs>> = LazyLock::new(|| index_verbs(str::to_owned));
static VERB_STEMS: LazyLock<HashMap<String, Verbs>> = LazyLock::new(|| index_verbs(stem));
static COMMON_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| COMMON.split_whitespace().collect());
static NOUN_FAMILIES: LazyLock<HashMap<String, Vec<&str>>> = LazyLock::new(|| {
    let mut index = HashMap::<String, Vec<&str>>::default();
    for family in NOUNS {
        family.split_whitespace().for_each(|noun| index.entry(stem(noun)).or_default().push(head_of(family)));
    }
    index
});

fn index_verbs(key: fn(&str) -> String) -> HashMap<String, Verbs> {
    let mut index = HashMap::<String, Verbs>::default();
    for (position, family) in VERBS.iter().enumerate() {
        family.split_whitespace().for_each(|verb| *index.entry(key(verb)).or_default() |= Verbs(1 << position));
    }
    index
}

fn head_of(family: &str) -> &str {
    family.split(' ').next().unwrap_or(family)
}

/// The lower-case words of a text or an identifier, such as `sendHTTPRequest`.
pub fn split(text: &str) -> Vec<String> {
    text.to_snake_case().split('_').filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// The English stem of a lower-case word.
pub fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// Whether a lower-case word is too common to say what a text is about.
pub fn is_common(word: &str) -> bool {
    COMMON_WORDS.contains(word)
}

/// The first verb of each family that a verb belongs to.
pub fn verb_heads(word: &str) -> Vec<&'static str> {
    let families = Verbs::of(word);
    VERBS.iter().map(|family| head_of(family)).filter(|head| families.meets(Verbs::named([*head]))).collect()
}

/// The first noun of each family that a noun belongs to.
pub fn noun_heads(word: &str) -> &'static [&'static str] {
    NOUN_FAMILIES.get(&stem(word)).map_or(&[], Vec::as_slice)
}

/// In what capacity a conversation has met a word.
#[derive(Clone, Copy)]
pub(crate) enum Sense {
    /// Anywhere in the request.
    Requested,
    /// In the request, and particular enough to say what it is about.
    Topic,
    /// In the request, as somebody's name.
    Person,
    /// In a source that the user handed the task over to.
    Handed,
}

/// A word's stem and sense, as stored: FNV-1a, which is the same in every release.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Word(u64);

impl Word {
    /// Stemming is most of the cost of reading a result, and texts repeat their words, so short ones are remembered.
    pub fn new(sense: Sense, word: &str) -> Self {
        const KEPT: usize = 7000;
        thread_local!(static KNOWN: RefCell<HashMap<[u8; 16], Word>> = RefCell::default());
        let mut key = [0; 16];
        let [own_sense, length, letters @ ..] = &mut key;
        let Some(letters) = letters.get_mut(..word.len()) else { return Self::stemmed(sense, word) };
        letters.copy_from_slice(word.as_bytes());
        (*own_sense, *length) = (sense as u8, word.len() as u8);
        KNOWN.with_borrow_mut(|known| {
            if known.len() >= KEPT {
                known.clear();
            }
            *known.entry(key).or_insert_with(|| Self::stemmed(sense, word))
        })
    }

    fn stemmed(sense: Sense, word: &str) -> Self {
        let bytes = std::iter::once(sense as u8).chain(stem(word).into_bytes());
        Self(bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)))
    }

    /// The word, and the first noun of each of its families.
    pub fn with_heads(sense: Sense, word: &str) -> impl Iterator<Item = Self> {
        std::iter::once(word).chain(noun_heads(word).iter().copied()).map(move |word| Self::new(sense, word))
    }
}

/// Words after which the next is a noun, as in `the transfer`.
pub(crate) fn is_determiner(word: &str) -> bool {
    const WORDS: &[&str] = &[
        "the", "a", "an", "my", "your", "his", "her", "its", "our", "their", "this", "that", "these", "those", "each",
        "every", "any", "latest", "last", "recent", "unread", "of", "s", "whose", "which", "by", "via", "in", "new",
    ];
    WORDS.contains(&word)
}
