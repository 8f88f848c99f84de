//! A fault that is proposed as changes to the documents' bytes, which may reach past its step.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Lead;
use crate::text::document::Splice;

#[derive(Clone, Debug, Default)]
pub(crate) struct Rewording {
    pub splices: Vec<Splice>,
    pub description: String,
    /// The step that is left out whole, and the bytes of the list or paragraph that then lacks it.
    pub omits: Option<(usize, Range<usize>)>,
    /// The packages that a word which it puts into a sentence stands for.
    pub meanings: BTreeMap<String, String>,
    /// Other steps that a reader could blame as well.
    pub also_at: Vec<usize>,
    pub lead: Option<Lead>,
}

impl Rewording {
    pub fn new(splices: Vec<Splice>, description: String) -> Self {
        Self {
            splices,
            description,
            ..Self::default()
        }
    }
}
