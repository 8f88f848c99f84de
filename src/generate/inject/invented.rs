//! What a fault that invents a package would do if somebody registered the name.

use crate::fault::{Step, Variant};

/// The steps as if each invented name had found a package that provides nothing.
pub(crate) fn without_invented_packages(variant: &Variant) -> Vec<Step> {
    let absent = |step: &Step| {
        let mut text = step.text().to_owned();
        for call in crate::ecosystem::calls(step.text()).iter().rev() {
            let names = call.registry_names();
            let invented: Vec<_> = names
                .iter()
                .filter(|(_, name)| {
                    step.invented
                        .contains(&crate::ecosystem::normalize_name(name))
                })
                .collect();
            if !invented.is_empty()
                && invented.len() >= call.install_arguments().len().max(names.len())
            {
                text.replace_range(call.range(), "true");
            } else {
                invented
                    .iter()
                    .rev()
                    .for_each(|(word, _)| text.replace_range(word.range.clone(), ""));
            }
        }
        step.with_text(text)
    };
    variant.steps.iter().map(absent).collect()
}
