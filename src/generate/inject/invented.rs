//! What a fault that invents a package would do if somebody registered the name.

use crate::ecosystem::{self, normalize_name};
use crate::fault::{Step, Variant};

/// The steps as if each invented name had found a package that provides nothing.
pub(crate) fn without_invented_packages(variant: &Variant) -> Vec<Step> {
    let absent = |step: &Step| {
        let mut text = step.text().to_owned();
        for call in ecosystem::calls(step.text()).iter().rev() {
            let packages = call.intent.package_words();
            let invented = Vec::from_iter(
                packages.filter(|(_, name)| step.invented.contains(&normalize_name(name))),
            );
            if !invented.is_empty()
                && invented.len() == call.intent.packages.len()
                && !call.intent.installs_more
            {
                text.replace_range(call.range(), "true");
            } else {
                invented
                    .iter()
                    .rev()
                    .for_each(|(word, _)| text.replace_range(word.range.clone(), ""));
            }
        }
        Step {
            run: Some(text),
            invented: Default::default(),
            ..step.clone()
        }
    };
    variant.steps.iter().map(absent).collect()
}
