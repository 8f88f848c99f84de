//! A change to the documents that looks like a fault, and is none.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Edit, Fault};
use crate::text::document::Splice;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Decoy {
    pub id: String,
    pub kind: String,
    /// The model that proposed it, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Its step may do more than before, and so cure a fault. Any other only says the same another way.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_cure: bool,
    pub edits: Vec<Edit>,
    pub splices: Vec<Splice>,
}

impl Decoy {
    pub fn steps(&self) -> impl Iterator<Item = usize> {
        self.edits.iter().map(Edit::step)
    }

    /// Whether it can stand beside `fault` in `document`. It may share a faulty step, so that its
    /// style does not show that a step is sound, if a space keeps the two changes apart.
    pub fn fits_with(&self, fault: &Fault, document: &str) -> bool {
        let is_shared = |edit: &Edit| self.steps().any(|step| step == edit.step());
        if !fault.edits.iter().any(is_shared) {
            // A fix takes the place of these steps, and is judged without the decoy.
            let is_place = |step| fault.places.iter().any(|place| place.step() == step);
            return !self.may_cure && self.edits.len() == 1 || !self.steps().any(is_place);
        }
        let are_apart = |own: &Splice| {
            fault.splices.iter().all(|other| {
                let gap = own.end().min(other.end())..own.start.max(other.start);
                document
                    .get(gap)
                    .is_some_and(|between| between.contains(' '))
            })
        };
        let rewords = |edits: &[Edit]| matches!(edits, [Edit::Replace { .. }]);
        !self.may_cure
            && rewords(&self.edits)
            && rewords(&fault.edits)
            && self.splices.iter().all(are_apart)
    }
}
