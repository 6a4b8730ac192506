//! What is printed in a parser's form is read back, and no damage to it makes the parser panic.

use proptest::prelude::*;
use proptest::sample::Index;

use super::mi::{self, MiValue};
use super::{Word, breakpoint, step_end, stops, table};
use crate::gdb::model::{StopReason, Value};
use crate::testing::rocgdb_dialect;

fn mi_items(value: impl Strategy<Value = MiValue>) -> impl Strategy<Value = MiValue> {
    let key = "(thread-id|id|threads|core|pending|value|target-id|frame)?";
    prop::collection::vec((key, value), 0..4).prop_map(MiValue::Items)
}

fn mi_results() -> impl Strategy<Value = MiValue> {
    let text = r#"(7|/a/b|0x7fffffffd010|Thread |[\\"\n\t,={}\[\]é]){0,4}"#.prop_map(MiValue::Text);
    mi_items(text.prop_recursive(4, 24, 4, mi_items))
}

fn printed(value: &MiValue) -> String {
    match value {
        MiValue::Items(items) => {
            let items = items.iter().map(|(key, value)| match key.as_str() {
                "" => printed(value),
                key => format!("{key}={}", printed(value)),
            });
            format!("{{{}}}", Vec::from_iter(items).join(","))
        }
        text => format!("{:?}", text.text().unwrap()),
    }
}

fn mi_line(results: &MiValue) -> String {
    let tuple = printed(results);
    format!("^done,{}", &tuple[1..tuple.len() - 1])
}

/// `text` with a part of it replaced by a few characters.
fn damaged(text: &str, (one, other, filling): &(Index, Index, String)) -> String {
    let mut characters: Vec<char> = text.chars().collect();
    let [one, other] = [one, other].map(|end| end.index(characters.len() + 1));
    characters.splice(one.min(other)..one.max(other), filling.chars());
    characters.into_iter().collect()
}

fn damage() -> impl Strategy<Value = (Index, Index, String)> {
    (
        any::<Index>(),
        any::<Index>(),
        r#"[\\"\n\t *,=(){}\[\]é0-9]{0,3}"#,
    )
}

fn assert_normalising_settles(text: &str) {
    let once = rocgdb_dialect().normalize(text);
    assert_eq!(rocgdb_dialect().normalize(&once), once);
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn an_mi_record_is_read_back(results in mi_results(), damage in damage()) {
        let line = mi_line(&results);
        prop_assert_eq!(mi::record(&line).unwrap().results, results);
        let line = damaged(&line, &damage);
        drop(mi::record(&line));
        assert_normalising_settles(&line);
        assert_normalising_settles(&format!("~{line:?}"));
    }

    #[test]
    fn a_table_is_read_back(
        rows in prop::collection::vec((any::<bool>(), "[0-9]{1,9}", "([a-z]{1,3}( [a-z]{1,3})?|[a-z]{9,14})?", "[a-zé]{1,9}"), 0..6),
        damage in damage(),
    ) {
        let mut text = String::from("  Id   Long Name Size\n");
        for (starred, id, name, size) in &rows {
            text += &format!("{} {id:4} {name:9} {size}\n", if *starred { '*' } else { ' ' });
        }
        let read = |text: &str| table(text, &["Id", "Long Name", "Size"].map(Word), "", |row| {
            let cell = |title| row.cell(Word(title)).to_owned();
            Some((row.starred, cell("Id"), cell("Long Name"), cell("Size")))
        });
        prop_assert_eq!(read(&text).unwrap(), rows);
        let text = damaged(&text, &damage);
        drop(read(&text));
        assert_normalising_settles(&text);
    }

    #[test]
    fn stops_are_read_back_from_among_other_lines(
        hits in prop::collection::vec((1..999_u32, 0..64_u32, "[a-z_]{1,6}(<int, 2>)?", 1..9999_u32), 0..5),
        noise in r"(\[New Thread 0x1 \(LWP 2\)\]\n|\$1 = 5\n|warning: old\n)?",
        damage in damage(),
    ) {
        let mut text = String::new();
        for (number, lane, function, line) in &hits {
            text += &format!(
                "{noise}\nThread 7 \"k\" hit Breakpoint {number}, with lane {lane}, \
                 {function} (s=0x10 \") at \") at /a b/k.cpp:{line}\n{line}\t  n++;\n"
            );
        }
        let found = stops(&text, |_| None);
        prop_assert_eq!(found.len(), hits.len());
        for (report, (number, lane, function, line)) in found.iter().zip(&hits) {
            prop_assert_eq!(&report.stop.reason, &StopReason::Breakpoint(*number));
            prop_assert_eq!(&report.stop.lanes, &[*lane]);
            prop_assert_eq!(report.stop.function(), function);
            prop_assert_eq!(report.stop.line, Some(*line));
        }
        let text = damaged(&text, &damage);
        for report in stops(&text, |_| None) {
            prop_assert_eq!(&text[report.span], report.stop.text);
        }
        drop(step_end(&text, |_| None));
        assert_normalising_settles(&text);
    }
}

/// A parser that recursed without a limit, or wrote every repeat out, would not survive these.
#[test]
fn huge_nesting_and_repeats_are_refused() {
    assert!(mi::record(&format!("^done,a={}", "[".repeat(1 << 20))).is_none());
    let parts = vec!["0 <repeats 1000000 times>"; 100_000].join(", ");
    assert!(Value(format!("{{{parts}}}")).ints().is_err());
}

#[test]
fn breakpoints() {
    let read = |text| {
        breakpoint(text)
            .map(|b| (b.number, b.pending, b.line))
            .unwrap()
    };
    assert_eq!(
        read("Breakpoint 2 at 0x11: file a b.cpp, line 9.\n"),
        (2, false, Some(9))
    );
    assert_eq!(
        read("Breakpoint 3 at 0x11: k.cpp:4. (2 locations)\n"),
        (3, false, Some(4))
    );
    assert_eq!(
        read("(y or [n]) Temporary breakpoint 1 (k) pending.\n"),
        (1, true, None)
    );
    assert_eq!(
        read("Hardware access (read/write) watchpoint 4: x\n"),
        (4, false, None)
    );
    assert!(breakpoint("Function \"k\" not defined.\n").is_err());
}
