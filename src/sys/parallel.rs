//! Work on several threads.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

/// What `work` gives for each of `items`, in their order. At most `width` are worked on at once.
pub(crate) fn map<T: Sync, R: Send + Sync>(
    items: &[T],
    width: usize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let results: Vec<OnceLock<R>> = items.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let take_items = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for index in indices.take_while(|&index| index < items.len()) {
            results[index].get_or_init(|| work(&items[index]));
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..width.min(items.len()) {
            scope.spawn(take_items);
        }
    });
    let results = results.into_iter();
    results.filter_map(OnceLock::into_inner).collect()
}
