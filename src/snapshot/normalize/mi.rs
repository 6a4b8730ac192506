//! The rules for GDB/MI, which take out of its records what the others take out of the command line.

use regex::{Captures, Regex};

use super::order::natural_key;
use super::{Rule, RulesVersion, WAVE_ORDER, table};
use crate::sys::text::re;

pub(super) const SINCE: RulesVersion = RulesVersion(3);

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    in_records(Rule::drop_line("thread announcements", || re!(r"^=thread-(?:created|exited),"))),
    in_records(Rule::rewrite("runtime threads", thread_list, drop_runtime_threads)),
    in_records(Rule::replace("thread numbers", || re!(
        r#"([,{](?:(?:new-|current-)?thread-id|thread|core)="|^=thread-selected,id="|stopped-threads=\[")\d+""#
    ), r#"$1<n>""#)),
    // A lane's number is the program's, so its `id` stays.
    in_records(Rule::replace("thread numbers", || re!(
        r#"(\{id=")\d+(",target-id="(?:Thread|process|LWP|AMDGPU (?:Wave|Thread)) )"#
    ), "$1<n>$2")),
    in_records(Rule::replace("device numbers", || re!(
        r#"(\{id=")\d+(",(?:state="\w",)?target-id="AMDGPU (?:Agent|Queue|Dispatch) )"#
    ), "$1<n>$2")),
    in_records(Rule::replace("process ids", || re!(r#"([,{]pid=")\d+""#), r#"$1<pid>""#)),
    in_records(Rule::rewrite("likely addresses", || re!(r#"(,value=")0x[1-9a-f]([0-9a-f]{8,11})\b"#), table::mask_unless_lane_mask)),
    in_records(Rule::replace("directories", || re!(
        r#"([,{](?:pending|original-location|from|executable|id|target-name|host-name)=(?:\[)?"(?:-source |-qualified )?)/[^"]*/"#
    ), "$1")),
    in_records(Rule::rewrite(WAVE_ORDER, thread_list, sort_threads)),
];

const fn in_records(rule: Rule) -> Rule {
    rule.in_lines(|| re!(r"^\d*[\^*=][a-z-]+,")).since(SINCE.0)
}

const BETWEEN_THREADS: &str = r#"},{id=""#;

/// The result of `-thread-info`.
fn thread_list() -> &'static Regex {
    re!(r#",threads=\[\{id="(.*)\}\]"#)
}

fn list_of(threads: &[&str]) -> Option<String> {
    Some(match threads {
        [] => ",threads=[]".into(),
        _ => format!(r#",threads=[{{id="{}}}]"#, threads.join(BETWEEN_THREADS)),
    })
}

fn drop_runtime_threads(list: &Captures) -> Option<String> {
    let is_the_runtimes = |thread: &str| {
        let is_elsewhere = re!(r#",fullname="[^"]*(?:sysdeps|nptl|/rocr-runtime/|/clr/)"#);
        thread.contains(r#",target-id="Thread "#)
            && (!thread.contains(",line=") || is_elsewhere.is_match(thread))
    };
    let threads = list[1].split(BETWEEN_THREADS);
    list_of(&Vec::from_iter(
        threads.filter(|thread| !is_the_runtimes(thread)),
    ))
}

fn sort_threads(list: &Captures) -> Option<String> {
    let mut threads: Vec<&str> = list[1].split(BETWEEN_THREADS).collect();
    threads.sort_by_cached_key(|thread| natural_key(thread));
    list_of(&threads)
}

/// Text of the command line inside MI, such as `~"$1 = 5\n"`.
pub(super) struct StreamRecord<'a> {
    sign: &'a str,
    quoted: &'a str,
}

impl<'a> StreamRecord<'a> {
    pub fn read(line: &'a str) -> Option<Self> {
        let (sign, quoted) = line
            .split_once('"')
            .filter(|(sign, _)| matches!(*sign, "~" | "&"))?;
        let quoted = quoted.strip_suffix('"')?;
        re!(r#"^(?:[^"\\]|\\.)*$"#)
            .is_match(quoted)
            .then_some(Self { sign, quoted })
    }

    /// The record with each of its lines changed or dropped. `None` if that leaves nothing.
    pub fn with_lines(&self, change: impl Fn(&str) -> Option<String>) -> Option<String> {
        // No rule looks at the other escapes, so they stay as they are.
        let text = re!(r"\\.").replace_all(self.quoted, |escape: &Captures| match &escape[0] {
            r"\n" => "\n".to_owned(),
            r"\t" => "\t".to_owned(),
            r#"\""# => "\"".to_owned(),
            other => other.to_owned(),
        });
        let mut kept = String::new();
        for line in text.split_inclusive('\n') {
            let bare = line.trim_end_matches('\n');
            kept.extend(change(bare).map(|changed| changed + &line[bare.len()..]));
        }
        let quoted = kept
            .replace('"', r#"\""#)
            .replace('\t', r"\t")
            .replace('\n', r"\n");
        (!quoted.is_empty()).then(|| format!("{}\"{quoted}\"", self.sign))
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Normalizer, RulesVersion, normalize};

    const STOP: &str =
        r#"*stopped,bkptno="1",hit-lanes="0-31",thread-id="7",lane-id="5",core="23""#;

    #[test]
    fn what_the_machine_decides_is_masked() {
        let pairs = [
            (
                STOP,
                r#"*stopped,bkptno="1",hit-lanes="0-31",thread-id="<n>",lane-id="5",core="<n>""#,
            ),
            (
                r#"=thread-selected,id="7",lane-id="5""#,
                r#"=thread-selected,id="<n>",lane-id="5""#,
            ),
            (
                r#"=thread-group-started,id="i1",pid="99""#,
                r#"=thread-group-started,id="i1",pid="<pid>""#,
            ),
            (
                r#"^done,bkpt={number="1",pending="/a b/k.cpp:6"}"#,
                r#"^done,bkpt={number="1",pending="k.cpp:6"}"#,
            ),
            (
                r#"~"[New Thread 0x1 (LWP 2)]\n$4 = \"process 7\"\n""#,
                r#"~"$<n> = \"process 7\"\n""#,
            ),
            (
                "=thread-created,id=\"2\"\n~\"[New Thread 0x1 (LWP 2)]\\n\"\n^done",
                "^done",
            ),
        ];
        for (raw, normal) in pairs {
            assert_eq!(normalize(raw, &[]), format!("{normal}\n"));
        }
    }

    #[test]
    fn waves_are_sorted_and_the_runtimes_threads_dropped() {
        let wave = |id, group| {
            format!(
                r#"{{id="{id}",target-id="AMDGPU Wave ({group},0,0)/0",frame={{args=[{{name="n"}}]}}}}"#
            )
        };
        let waiting = r#"{id="2",target-id="Thread 0x1 (LWP 2)",frame={from="/lib/hsa.so"}}"#;
        let raw = format!(
            "^done,threads=[{waiting},{},{}]",
            wave("7", 10),
            wave("8", 9)
        );
        let normal = format!("^done,threads=[{},{}]\n", wave("<n>", 9), wave("<n>", 10));
        assert_eq!(normalize(&raw, &[]), normal);
    }

    #[test]
    fn earlier_rules_leave_records_as_they_did() {
        let text = format!("{STOP}\n~\"$4 = 5\\n\"\n");
        for version in [1, 2] {
            assert_eq!(
                Normalizer::new(&[]).normalize(&text, RulesVersion(version)),
                text
            );
        }
    }
}
