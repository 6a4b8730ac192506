pub(super) fn normalize(text: &str) -> String {
    todo!()
}
