//! Leaves out the start of a service that later steps talk to.

use crate::ecosystem::interface::Service;
use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "missing-service-start",
    error_type: ErrorType::E6,
    field_kinds: &["missing-prerequisite-step"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let name = Service::started_by(&site.call)?.name;
    let description = format!("No step starts {name}, so the steps that need it cannot connect.");
    site.leave_out(setup.after(site).next()?, description)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "sudo service redis start\nkelp seed"),
            ["kelp seed"]
        );
        assert_eq!(
            proposed(&MUTATOR, "sudo service redis stop\nkelp seed"),
            [""; 0]
        );
    }
}
