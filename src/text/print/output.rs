//! The printer's buffer. Short texts are copied into it as blocks of fixed size, which is much
//! faster than `memcpy`.

/// A growing text with spare bytes after it, which a block may spill into.
#[derive(Default)]
pub(super) struct Output {
    bytes: Vec<u8>,
    len: usize,
}

impl std::ops::Deref for Output {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

impl Output {
    /// Appends the first `len` bytes of `block`.
    #[inline]
    pub(super) fn push_block<const N: usize>(&mut self, block: &[u8; N], len: usize) {
        let start = self.len;
        match self.bytes.get_mut(start..start.wrapping_add(N)) {
            Some(room) => room.copy_from_slice(block),
            None => self.grow(block),
        }
        self.len = start + len;
    }

    #[inline]
    pub(super) fn push(&mut self, byte: u8) {
        self.push_block(&[byte], 1);
    }

    #[inline]
    pub(super) fn extend_from_slice(&mut self, text: &[u8]) {
        let start = self.len;
        match self.bytes.get_mut(start..start.wrapping_add(text.len())) {
            Some(room) => room.copy_from_slice(text),
            None => self.grow(text),
        }
        self.len = start + text.len();
    }

    pub(super) fn extend(&mut self, bytes: impl IntoIterator<Item = u8>) {
        bytes.into_iter().for_each(|byte| self.push(byte));
    }

    pub(super) fn push_decimal(&mut self, value: u64) {
        if value >= 10 {
            self.push_decimal(value / 10);
        }
        self.push(b'0' + (value % 10) as u8);
    }

    #[inline]
    pub(super) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    #[cold]
    fn grow(&mut self, text: &[u8]) {
        self.bytes.truncate(self.len);
        self.bytes.extend_from_slice(text);
        self.bytes.resize(self.bytes.len() + self.len.clamp(64, 1 << 16), 0);
    }
}

/// A text of at most [`ROOM`](Self::ROOM) bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Snippet([u8; 32]);

impl Snippet {
    /// The last byte holds the length.
    pub(super) const ROOM: usize = 31;

    pub(super) fn new(text: &[u8]) -> Self {
        let mut bytes = [0; 32];
        bytes[..Self::ROOM][..text.len()].copy_from_slice(text);
        bytes[Self::ROOM] = text.len() as u8;
        Self(bytes)
    }

    /// `text` if it fits, and otherwise nothing.
    pub(super) fn if_short(text: &[u8]) -> Self {
        if text.len() <= Self::ROOM { Self::new(text) } else { Self::default() }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.0[Self::ROOM] == 0
    }

    #[inline]
    pub(super) fn write(&self, out: &mut Output) {
        out.push_block(&self.0, self.0[Self::ROOM].into());
    }
}
