//! The programs that steps have left running. No I/O.

use std::collections::BTreeSet;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Process {
    pub id: u32,
    pub parent: u32,
    pub name: String,
}

impl Process {
    /// From its `stat` file in `/proc`. One that has ended counts as none.
    pub(super) fn parse(stat: &str) -> Option<Self> {
        let (id, rest) = stat.split_once(" (")?;
        let (name, rest) = rest.rsplit_once(") ")?;
        let mut fields = rest.split(' ');
        fields.next().filter(|state| *state != "Z")?;
        Some(Self {
            id: id.parse().ok()?,
            parent: fields.next()?.parse().ok()?,
            name: name.to_owned(),
        })
    }

    /// The ids of those that none of the others started.
    pub fn roots(processes: &[Self]) -> BTreeSet<u32> {
        let is_root = |own: &&Self| processes.iter().all(|other| other.id != own.parent);
        BTreeSet::from_iter(processes.iter().filter(is_root).map(|root| root.id))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_hold_anything_and_an_ended_process_is_none() {
        let stats = ["7 (a) b) S 1 7", "8 (c) R 7 7", "9 (d) Z 1 9"];
        let processes = Vec::from_iter(stats.into_iter().filter_map(Process::parse));
        assert_eq!((processes.len(), &*processes[0].name), (2, "a) b"));
        assert_eq!(Process::roots(&processes), BTreeSet::from([7]));
    }
}
