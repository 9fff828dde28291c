//! The pointers that C passes.
//!
//! Each type here is a raw pointer that Rust code cannot make. So one exists only as an argument
//! from C, where the header's contract makes it null or valid for the length of the call.

use std::ffi::{CStr, c_char, c_void};

use crate::status::{Failure, LwStatus, Outcome, call};

fn null() -> Failure {
    LwStatus::InvalidArgument.because("a pointer is null")
}

/// Where an output goes.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    /// What writes the output, unless the pointer is null.
    pub fn writer(self) -> Outcome<impl FnOnce(T)> {
        // SAFETY: see the module. The place need not be initialised, so nothing in it is dropped.
        (!self.0.is_null()).then_some(move |value| unsafe { self.0.write(value) }).ok_or_else(null)
    }

    /// Writes at most `capacity` of `items`.
    pub fn fill(&self, capacity: usize, items: impl IntoIterator<Item = T>) -> Outcome {
        if self.0.is_null() && capacity > 0 {
            return Err(null());
        }
        for (index, item) in items.into_iter().take(capacity).enumerate() {
            // SAFETY: the caller has room for `capacity` items.
            unsafe { self.0.add(index).write(item) };
        }
        Ok(())
    }
}

/// [`call`] for a body that gives a list.
pub fn give_list<T>(
    items: Out<T>,
    capacity: usize,
    count: Out<usize>,
    body: impl FnOnce() -> Outcome<Vec<T>>,
) -> LwStatus {
    call(|| {
        let (write_count, list) = (count.writer()?, body()?);
        let len = list.len();
        items.fill(capacity, list).map(|()| write_count(len))
    })
}

/// An input, or the first of several.
#[repr(transparent)]
pub struct In<T>(*const T);

impl<T> In<T> {
    /// The `count` items from here on.
    pub fn items(&self, count: usize) -> Outcome<&[T]> {
        match count {
            0 => Ok(&[]),
            _ if self.0.is_null() => Err(null()),
            _ if count > isize::MAX as usize / size_of::<T>() => {
                Err(LwStatus::InvalidArgument.because("a count is absurd"))
            }
            // SAFETY: the caller passes `count` items.
            _ => Ok(unsafe { std::slice::from_raw_parts(self.0, count) }),
        }
    }
}

impl In<c_char> {
    /// The text of `length` bytes.
    pub fn text(&self, length: usize) -> Outcome<&str> {
        let characters = self.items(length)?;
        // SAFETY: a `c_char` is a byte.
        let bytes = unsafe { std::slice::from_raw_parts(characters.as_ptr().cast(), length) };
        std::str::from_utf8(bytes).map_err(|error| LwStatus::InvalidArgument.because(error))
    }

    /// The string up to the zero byte; `None` for a null pointer.
    pub fn optional(&self) -> Outcome<Option<&str>> {
        // SAFETY: the caller's string has a zero byte.
        let string = (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) });
        string
            .map(CStr::to_str)
            .transpose()
            .map_err(|error| LwStatus::InvalidArgument.because(error))
    }

    pub fn string(&self) -> Outcome<&str> {
        self.optional()?.ok_or_else(null)
    }
}

/// Receives a piece of text, which has no zero byte at its end. A long text comes in many pieces.
/// Returning false ends the call.
pub type LwTextCallback =
    Option<extern "C" fn(text: *const c_char, length: usize, user_data: *mut c_void) -> bool>;

/// A text callback as a writer.
pub struct Sink(extern "C" fn(*const c_char, usize, *mut c_void) -> bool, *mut c_void);

impl Sink {
    pub fn new(callback: LwTextCallback, user_data: *mut c_void) -> Outcome<Self> {
        Ok(Self(present(callback)?, user_data))
    }
}

impl std::io::Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let accepted = self.0(bytes.as_ptr().cast(), bytes.len(), self.1);
        accepted.then_some(bytes.len()).ok_or_else(|| std::io::Error::other(callback_failed().1))
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

pub fn present<F>(callback: Option<F>) -> Outcome<F> {
    callback.ok_or_else(null)
}

pub fn callback_failed() -> Failure {
    LwStatus::CallbackFailed.because("the callback returned false")
}

/// [`call`] for a body that gives a text.
pub fn give_text(
    callback: LwTextCallback,
    user_data: *mut c_void,
    body: impl FnOnce() -> Outcome<String>,
) -> LwStatus {
    use std::io::Write;
    call(|| {
        Sink::new(callback, user_data)?.write_all(body()?.as_bytes()).map_err(|_| callback_failed())
    })
}
