//! The end of a command's output, in bounded memory.

use anstream::adapter::strip_str;

/// How much is kept, for finding a check's expected output.
const KEPT_BYTES: usize = 1 << 20;
/// How much goes into a record.
const TAIL_BYTES: usize = 2000;

#[derive(Debug, Default)]
pub(crate) struct Log {
    bytes: Vec<u8>,
}

impl Log {
    pub fn push(&mut self, chunk: &[u8]) {
        if self.bytes.len() > 2 * KEPT_BYTES {
            self.bytes.drain(..self.bytes.len() - KEPT_BYTES);
        }
        self.bytes.extend_from_slice(chunk);
    }

    /// Cuts off `marker` and what follows, if it is within the last `recent` bytes and followed
    /// by `length` more, and returns those.
    pub fn cut_at(&mut self, marker: &[u8], length: usize, recent: usize) -> Option<Vec<u8>> {
        let from = self
            .bytes
            .len()
            .saturating_sub(recent + marker.len() + length);
        let at = from + memchr::memmem::find(&self.bytes[from..], marker)?;
        let following = self.bytes.get(at + marker.len()..)?.get(..length)?.to_vec();
        self.bytes.truncate(at);
        Some(following)
    }

    fn last(&self, length: usize) -> String {
        let text = String::from_utf8_lossy(&self.bytes[self.bytes.len().saturating_sub(length)..]);
        // Line by line, so that a sequence that is never ended cannot hide the rest.
        let lines = text.split('\n').map(|line| {
            String::from_iter(strip_str(line)).replace(|c: char| c.is_control() && c != '\t', "")
        });
        Vec::from_iter(lines).join("\n")
    }

    /// All that was kept, without terminal control codes.
    pub fn text(&self) -> String {
        self.last(KEPT_BYTES)
    }

    /// The last lines.
    pub fn tail(&self) -> String {
        let text = self.last(TAIL_BYTES);
        let whole_lines = text
            .split_once('\n')
            .filter(|(_, rest)| self.bytes.len() > TAIL_BYTES && !rest.trim().is_empty());
        whole_lines
            .map_or(text.as_str(), |(_, rest)| rest)
            .trim_end()
            .to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_split_between_chunks_is_found_once_it_is_whole() {
        let mut log = Log::default();
        log.push(b"\x1b[31mred\x1b[0m\n\0tok");
        assert_eq!(log.cut_at(b"\0token", 3, 18), None);
        log.push(b"en  ");
        assert_eq!(log.cut_at(b"\0token", 3, 4), None);
        log.push(b"7late");
        assert_eq!(log.cut_at(b"\0token", 3, 5).unwrap(), b"  7");
        assert_eq!(log.tail(), "red");
    }

    #[test]
    fn a_sequence_that_never_ends_costs_only_its_line() {
        let mut log = Log::default();
        log.push("a\tb\x1b(B\x1b]0;title\x07é\r\n\x1b]open\nok".as_bytes());
        assert_eq!(log.text(), "a\tbé\n\nok");
    }

    #[test]
    fn a_flood_is_not_kept() {
        let mut log = Log::default();
        for _ in 0..400 {
            log.push(&[b'y'; 1 << 15]);
        }
        assert!(log.bytes.len() <= 3 * KEPT_BYTES);
        assert_eq!(log.tail().len(), TAIL_BYTES);
    }
}
