//! Takes the names of a machine, its user and their folders out of a recording, which is meant to
//! be sent to strangers.

use std::path::{Path, PathBuf};

use regex::Regex;
use serde::{Deserialize, Serialize};
use uzers::os::unix::UserExt;

use crate::sys::files;
use crate::sys::text::{re, tail};

const HOME: &str = "/home/user";
const HOST: &str = "host";
const USER: &str = "user";
/// In bytes. A change to a 24-bit colour is the longest.
const LONGEST_ESCAPE: usize = 48;

/// What a job knows of its machine that its recording must not tell.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct PrivateNames {
    /// Each with the folder that stands for it.
    folders: Vec<(String, String)>,
    words: Vec<PrivateWord>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct PrivateWord {
    word: String,
    replacement: String,
    /// The suite uses the word too, as when a host is called `gpu`. Replacing it everywhere would
    /// change the results, so it is replaced only where it stands as a name.
    is_common: bool,
}

impl PrivateNames {
    /// Those of this machine, and `folders`. The files in `vocabulary` show which words are common.
    pub fn here(folders: &[(&Path, &str)], vocabulary: &[&Path]) -> Self {
        let account = uzers::get_user_by_uid(uzers::get_current_uid());
        let variable = |name| std::env::var(name).ok();
        let homes = [
            std::env::home_dir(),
            account.as_ref().map(|user| user.home_dir().into()),
        ];
        let users = [
            account.map(|user| user.name().to_string_lossy().into()),
            variable("USER"),
            variable("LOGNAME"),
            variable("SUDO_USER"),
        ];
        let node = rustix::system::uname().nodename().to_string_lossy().into();
        let hosts = [Some(node), variable("HOSTNAME")];

        let texts = vocabulary.iter().flat_map(|folder| files::list(folder));
        let texts: String = texts.flat_map(|file| files::read_text(&file)).collect();
        let homes = homes.iter().flatten().map(|home| (home.as_path(), HOME));
        let users = users.iter().flatten().map(|user| (user.as_str(), USER));
        let hosts = hosts.iter().flatten().map(|host| (host.as_str(), HOST));
        Self::new(
            folders.iter().copied().chain(homes),
            users.chain(hosts),
            &texts,
        )
    }

    fn new<'a>(
        folders: impl Iterator<Item = (&'a Path, &'a str)>,
        words: impl Iterator<Item = (&'a str, &'a str)>,
        vocabulary: &str,
    ) -> Self {
        let mut names = Self::default();
        for (folder, replacement) in folders {
            let tidy: PathBuf = folder.components().collect();
            let spellings = [Some(tidy), folder.canonicalize().ok()];
            for spelling in spellings.into_iter().flatten() {
                // These tell nothing, and are the start of many other paths.
                if spelling.is_absolute() && !["/", "/tmp"].map(Path::new).contains(&&*spelling) {
                    let spelling = spelling.to_string_lossy().into();
                    names.folders.push((spelling, replacement.into()));
                }
            }
        }

        // A host's full name is private even where its first part is a common word.
        let words = words.flat_map(|(word, replacement)| {
            let short = word.split('.').next().filter(|_| replacement == HOST);
            [word, short.unwrap_or(word)].map(|word| (word, replacement))
        });
        let words = words.filter(|(word, _)| !word.is_empty());
        names
            .words
            .extend(words.map(|(word, replacement)| PrivateWord {
                word: word.into(),
                replacement: replacement.into(),
                // An address or a line number could be any run of hex digits.
                is_common: word.len() < 7 && word.chars().all(|c| c.is_ascii_hexdigit()),
            }));
        names.words.dedup();
        names.spare_words_of(vocabulary);
        names
    }

    /// Takes the words that `text` uses for common ones.
    pub(super) fn spare_words_of(&mut self, text: &str) {
        let text = text.to_lowercase();
        for private in &mut self.words {
            let word = private.word.to_lowercase();
            let mut places = text.match_indices(&word);
            private.is_common |= places.any(|(at, _)| stands_alone(&text, at..at + word.len()));
        }
    }

    pub(super) fn and_folders_of(mut self, other: Self) -> Self {
        self.folders.extend(other.folders);
        self
    }

    pub(super) fn folders_only(&self) -> Self {
        Self {
            folders: self.folders.clone(),
            words: Vec::new(),
        }
    }

    pub(super) fn mask(&self) -> PrivacyMask {
        // One folder may lie inside another, and the first that matches is taken.
        let mut folders = Vec::from_iter(&self.folders);
        folders.sort_by_key(|(folder, _)| (std::cmp::Reverse(folder.len()), folder));
        folders.dedup();
        let mut rules: Vec<_> = folders
            .into_iter()
            .map(|(folder, neutral)| (format!("({})", any_spelling(folder)), neutral))
            .collect();
        for private in &self.words {
            let domain = match private.replacement.as_str() {
                HOST => r"(?:\.[a-z][a-z0-9-]*)*",
                _ => "",
            };
            let name = format!("((?i-u:{}{domain}))", any_spelling(&private.word));
            let places = match private.is_common {
                false => vec![name],
                true => vec![
                    format!(
                        r#"(?:~|@|(?i:host|node|user|(?:host|node|user|log)_?name)[:=] *\\*"?){name}"#
                    ),
                    format!("{name}@"),
                    format!(r"\[{name}:[0-9]"),
                    format!("/{name}/"),
                ],
            };
            rules.extend(places.into_iter().map(|rule| (rule, &private.replacement)));
        }
        let compiled = rules.into_iter().filter_map(|(pattern, replacement)| {
            Some((Regex::new(&pattern).ok()?, replacement.clone()))
        });
        PrivacyMask(compiled.collect())
    }
}

/// A pattern for `name` as it is, as MI escapes it, and as a URI does.
fn any_spelling(name: &str) -> String {
    let spell = |(at, character): (usize, char)| {
        let text = character.to_string();
        if character.is_ascii_alphanumeric() {
            return text;
        }
        let octal: String = text.bytes().map(|byte| format!(r"\\+{byte:o}")).collect();
        let percent: String = text.bytes().map(|byte| format!("%{byte:02x}")).collect();
        let plain = match character {
            '/' if at > 0 => r"/(?:\.?/)*".into(),
            _ => format!(r"\\*(?u:{})", regex::escape(&text)),
        };
        format!("(?:{plain}|{octal}|(?i:{percent}))")
    };
    name.char_indices().map(spell).collect()
}

/// Whether that part of `text` is no piece of a longer word.
fn stands_alone(text: &str, part: std::ops::Range<usize>) -> bool {
    let before = &text[..part.start];
    // These end in a letter or a digit: gdb's `\n` and `\000`, a URI's `%2F`, and a change of colour.
    let escape = re!(r"(?:\\[abfnrtv]|\\[0-7]{3}|%[[:xdigit:]]{2}|\[[0-9;]*[mK])$");
    let follows_an_escape = escape.is_match(tail(before, LONGEST_ESCAPE));
    let starts_a_word = !before.ends_with(char::is_alphanumeric)
        || !text[part.start..].starts_with(char::is_alphanumeric);
    (starts_a_word || follows_an_escape) && !text[part.end..].starts_with(char::is_alphanumeric)
}

/// Patterns whose first group is private, each with its replacement. The earlier ones win.
pub(super) struct PrivacyMask(Vec<(Regex, String)>);

impl PrivacyMask {
    pub fn apply(&self, text: &str) -> String {
        let mut text = text.to_owned();
        self.apply_across(&mut [&mut text]);
        text
    }

    /// Masks the pieces of one stream, in which a name may be cut in two.
    pub fn apply_across(&self, pieces: &mut [&mut String]) {
        let whole: String = pieces.iter().map(|piece| piece.as_str()).collect();
        let mut found = std::collections::BTreeMap::new();
        for (pattern, replacement) in &self.0 {
            let names = pattern
                .captures_iter(&whole)
                .filter_map(|place| place.get(1));
            for name in names.filter(|name| stands_alone(&whole, name.range())) {
                let earlier = found.range(..name.end()).next_back();
                if earlier.is_none_or(|(_, &(end, _))| end <= name.start()) {
                    found.insert(name.start(), (name.end(), replacement));
                }
            }
        }

        let mut found = found.into_iter().peekable();
        let (mut copied, mut piece_end) = (0, 0);
        for piece in pieces {
            piece_end += piece.len();
            piece.clear();
            while let Some((start, (end, replacement))) =
                found.next_if(|(start, _)| *start < piece_end)
            {
                piece.extend([&whole[copied..start], replacement]);
                copied = end;
            }
            piece.push_str(whole.get(copied..piece_end).unwrap_or_default());
            copied = copied.max(piece_end);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mask(home: &str, user: &str, host: &str) -> PrivacyMask {
        let job = format!("{home}/out/simple");
        let folders = [(Path::new(home), HOME), (Path::new(&job), "/job")];
        let words = [(user, USER), (host, HOST)];
        let vocabulary = "__global__ void add() // on the GPU";
        PrivateNames::new(folders.into_iter(), words.into_iter(), vocabulary).mask()
    }

    #[test]
    fn every_spelling_of_a_name_is_masked() {
        let mask = mask("/srv/zoë k/", "zoek", "tiger-7");
        for (text, masked) in [
            ("/srv/zoë k/out/simple/core", "/job/core"),
            ("-I/srv//zoë k/./x", "-I/home/user/./x"),
            (
                r#"file="/srv/zo\303\253 k/a.c""#,
                r#"file="/home/user/a.c""#,
            ),
            (
                "file:///srv/zo%C3%AB%20k/a#size",
                "file:///home/user/a#size",
            ),
            ("[TIGER-7.lab.example:12] ZoeK", "[host:12] user"),
            ("\x1b[01;32mzoek\x1b[0m", "\x1b[01;32muser\x1b[0m"),
            (r#""a\000zoek\rtiger-7""#, r#""a\000user\rhost""#),
            ("ssh://zoek%40tiger-7", "ssh://user%40host"),
            (r"/tmp/ompi.tiger-7.0\nzoek_2", r"/tmp/ompi.host.0\nuser_2"),
            (
                "tiger-70 bezoek /srv/zoë kay",
                "tiger-70 bezoek /srv/zoë kay",
            ),
        ] {
            assert_eq!(mask.apply(text), masked);
        }
    }

    #[test]
    fn a_home_right_below_the_root_is_masked() {
        let mask = mask("/root", "root", "tiger");
        assert_eq!(mask.apply("/root/.gdbinit"), "/home/user/.gdbinit");
    }

    #[test]
    fn a_name_that_the_suite_uses_is_masked_only_as_a_name() {
        let mask = mask("/home/add", "add", "gpu.lab.example");
        assert_eq!(mask.apply("on gpu.lab.example"), "on host");
        assert_eq!(
            mask.apply(r#"HOSTNAME=gpu LOGNAME=add user_name=\"add\""#),
            r#"HOSTNAME=host LOGNAME=user user_name=\"user\""#
        );
        assert_eq!(mask.apply("add () on GPU 1"), "add () on GPU 1");
        assert_eq!(
            mask.apply("add@gpu [gpu:12] Host:  gpu /scratch/add/x"),
            "user@host [host:12] Host:  host /scratch/user/x"
        );
    }

    #[test]
    fn a_name_that_is_cut_in_pieces_is_masked() {
        let mut pieces = ["on ti", "g", "er, as /home/z", "oe"].map(String::from);
        mask("/home/zoe", "zoe", "tiger").apply_across(&mut pieces.each_mut());
        assert_eq!(pieces, ["on host", "", ", as /home/user", ""]);
    }
}
