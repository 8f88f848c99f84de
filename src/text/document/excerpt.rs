//! Text taken from a document, which remembers where each part came from.

use std::ops::Range;

#[derive(Clone, Debug)]
struct Piece {
    text: Range<usize>,
    source: Range<usize>,
}

impl Piece {
    /// An entity or a folded line break has no offsets inside it.
    fn is_verbatim(&self) -> bool {
        self.text.len() == self.source.len()
    }
}

/// Text whose source may be split by prompts, quote marks, indentation or HTML tags.
#[derive(Clone, Debug, Default)]
pub(super) struct Excerpt {
    text: String,
    pieces: Vec<Piece>,
}

impl Excerpt {
    pub fn of(source: &str, range: Range<usize>) -> Self {
        let mut excerpt = Self::default();
        excerpt.push(&source[range.clone()], range);
        excerpt
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn push(&mut self, text: &str, source: Range<usize>) {
        if !text.is_empty() {
            let start = self.text.len();
            self.text.push_str(text);
            self.pieces.push(Piece {
                text: start..self.text.len(),
                source,
            });
        }
    }

    /// Adds bytes of `source`, as one piece with the last if they follow it.
    pub fn copy(&mut self, source: &str, range: Range<usize>) {
        match self.pieces.last_mut() {
            Some(last) if last.is_verbatim() && last.source.end == range.start => {
                self.text.push_str(&source[range.clone()]);
                (last.text.end, last.source.end) = (self.text.len(), range.end);
            }
            _ => self.push(&source[range.clone()], range),
        }
    }

    /// This excerpt of the text of `outer`, as one of that text's source, without what `outer` added.
    pub fn through(&self, outer: &Self) -> Self {
        let mut excerpt = Self::default();
        for (text, range) in self.parts() {
            if outer.text.get(range.clone()) != Some(text) {
                excerpt.push(text, outer.source_of(range));
                continue;
            }
            for (text, source) in outer.slice(range).parts() {
                if !source.is_empty() || text == "\n" {
                    excerpt.push(text, source);
                }
            }
        }
        excerpt
    }

    /// Adds `next` after a `separator` that stands for everything between the two.
    pub fn join(&mut self, separator: &str, next: &Self) {
        let end = self.span().end;
        self.push(separator, end..next.span().start.max(end));
        for piece in &next.pieces {
            self.push(&next.text[piece.text.clone()], piece.source.clone());
        }
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        let first = self
            .pieces
            .partition_point(|piece| piece.text.end <= range.start);
        let mut slice = Self::default();
        for piece in self.pieces[first..]
            .iter()
            .take_while(|piece| piece.text.start < range.end)
        {
            let part = piece.text.start.max(range.start)..piece.text.end.min(range.end);
            let mut source = piece.source.clone();
            if piece.is_verbatim() {
                source.start += part.start - piece.text.start;
                source.end = source.start + part.len();
            }
            slice.push(&self.text[part], source);
        }
        slice
    }

    pub fn from(&self, start: usize) -> Self {
        self.slice(start..self.text.len())
    }

    pub fn trimmed(&self) -> Self {
        let start = self.text.len() - self.text.trim_start().len();
        self.slice(start..self.text.trim_end().len().max(start))
    }

    pub fn lines(&self) -> Vec<Self> {
        super::lines::ranges(&self.text)
            .map(|range| self.slice(range))
            .collect()
    }

    /// From the first byte's source to the last's.
    pub fn span(&self) -> Range<usize> {
        match (self.pieces.first(), self.pieces.last()) {
            (Some(first), Some(last)) => first.source.start..last.source.end,
            _ => 0..0,
        }
    }

    /// The source of a part of the text, which may be empty.
    pub fn source_of(&self, range: Range<usize>) -> Range<usize> {
        let offset = |piece: &Piece, at: usize, otherwise: usize| match piece.is_verbatim() {
            true => piece.source.start + (at - piece.text.start).min(piece.text.len()),
            false => otherwise,
        };
        let before = self
            .pieces
            .partition_point(|piece| piece.text.start < range.end);
        let end = self.pieces[..before]
            .last()
            .map_or(self.span().start, |last| {
                offset(last, range.end, last.source.end)
            });
        let first = self
            .pieces
            .partition_point(|piece| piece.text.end <= range.start);
        let first = self.pieces.get(first).filter(|_| !range.is_empty());
        first.map_or(end, |first| offset(first, range.start, first.source.start))..end
    }

    pub fn parts(&self) -> impl Iterator<Item = (&str, Range<usize>)> {
        self.pieces
            .iter()
            .map(|piece| (&self.text[piece.text.clone()], piece.source.clone()))
    }
}
