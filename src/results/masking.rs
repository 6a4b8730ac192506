//! Takes out of names and messages what differs from run to run.

use crate::sys::text::{head, re};

const LONGEST_NAME: usize = 80;

/// `text` without what depends on where and when the run was made: folders, addresses and
/// process ids. Other numbers stay, since they may be what tells two checks apart.
pub(crate) fn without_places(text: &str) -> String {
    let folder_of_file = re!(r#"(^|[\s'"`=(])\.{0,2}/[^\s'"]*/([^\s'"/]+\.\w)"#);
    let folder = re!(r#"(^|[\s'"`=(])\.{0,2}/[^\s'"/]+/[^\s'"]*"#);
    let address = re!(r"0x[0-9a-f]{6,}");
    let process = re!(r"(process |LWP |pid[ =]|PID |attach |core\.|localhost:|spawn id exp)\d+");
    let text = folder_of_file.replace_all(text, "${1}FOLDER/$2");
    let text = folder.replace_all(&text, "${1}FOLDER");
    let text = address.replace_all(&text, "ADDRESS");
    process.replace_all(&text, "${1}N").into_owned()
}

/// The name of a check that failed in `command`. Known failures are listed by such names, so it
/// has no folder, and `<n>` for every number.
pub(crate) fn lasting_name(command: &str) -> String {
    let without_folders = re!(r#"(^|[ ="'])/[^"']*/"#).replace_all(command, "$1");
    let masked = without_numbers(&without_folders);
    head(&masked, LONGEST_NAME).trim_end().into()
}

pub(crate) fn without_numbers(text: &str) -> String {
    let number = re!(r"(?-u:\b)(?:0x[0-9a-f]+|\d+(?:\.\d+)?)(?-u:\b)");
    number.replace_all(text, "<n>").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failures_name_holds_nothing_that_varies() {
        assert_eq!(lasting_name("attach 14734"), "attach <n>");
        assert_eq!(lasting_name("thread 2.17"), "thread <n>");
        assert_eq!(lasting_name("x/4x 0x7ffe12"), "x/4x <n>");
        assert_eq!(lasting_name("file /my cache/3fa9/simple"), "file simple");
    }

    #[test]
    fn a_place_is_masked_and_a_value_is_not() {
        assert_eq!(
            without_places("process 17 has 3 at 0x7ffe1234 in /a/b/c.c"),
            "process N has 3 at ADDRESS in FOLDER/c.c"
        );
    }
}
