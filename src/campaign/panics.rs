//! Catches a transformation's panics without printing each of them.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    /// While a panic is expected on this thread, the place for its message.
    static MESSAGE: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs `work`, and returns the place and the message of its panic, if it has one. Other panics
/// still reach the hook that was there before.
pub(super) fn catch(work: impl FnOnce()) -> Result<(), String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let is_expected = MESSAGE.with_borrow_mut(|message| {
                message
                    .as_mut()
                    .map(|message| *message = info.to_string().replace('\n', " "))
                    .is_some()
            });
            if !is_expected {
                previous(info);
            }
        }));
    });
    let outer = MESSAGE.replace(Some("panicked".into()));
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    let message = MESSAGE.replace(outer);
    outcome.map_err(|_| message.unwrap_or_default())
}
