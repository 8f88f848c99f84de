//! The stored form of a dataset: field names, defaults and nesting. No I/O.
//!
//! The types that the logic works on say nothing about files. Each is read and written through a
//! record here, so a change of format, or a migration, touches this folder alone.

mod instance;
mod manifest;
mod pool;
mod proofs;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use proofs::Run;

use super::{
    Choice, Clues, Disclosure, EarlierCommand, Hiding, Implied, Parameters, Refusal, Rejection,
    Retired, Selection, Shard, Split, Suggested, UpstreamSearch,
};
use crate::execute::Outcome;
use crate::fault::{Decoy, Difficulty, Edit, ErrorType, Evidence, Family, Place, Review, World};
use crate::project::recipe::Origin;
use crate::sandbox::{Image, Traffic};
use crate::text::document::Splice;

/// Brings what was read in an earlier format up to the current one. No id changes.
pub(super) fn migrate(manifest: &mut super::Manifest, instances: &[super::Instance]) {
    // In format 1 an id is the checksum of its record.
    if manifest.format == 1 {
        let checksum = |instance: &super::Instance| (instance.id.clone(), instance.id.clone());
        manifest.checksums = instances.iter().map(checksum).collect();
    }
}

/// The stored form of a value.
pub(crate) trait Record {
    type Value;

    fn of(value: &Self::Value) -> Self;

    fn into_value(self) -> Self::Value;
}

/// Declares a record that has the fields of its value. One that differs implements [`Record`] by hand.
macro_rules! record {
    ($(#[$attribute:meta])* $name:ident for $value:path { $($(#[$field_attribute:meta])* $field:ident: $type:ty,)* }) => {
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        $(#[$attribute])*
        pub(crate) struct $name {
            $($(#[$field_attribute])* $field: $type,)*
        }

        impl $crate::benchmark::format::Record for $name {
            type Value = $value;

            fn of(value: &Self::Value) -> Self {
                Self { $($field: $crate::benchmark::format::Record::of(&value.$field),)* }
            }

            fn into_value(self) -> Self::Value {
                Self::Value { $($field: $crate::benchmark::format::Record::into_value(self.$field),)* }
            }
        }
    };
}

/// Has serde and the schemas see a whole file's value as its record.
macro_rules! stored_as {
    ($value:ty => $record:ty) => {
        impl serde::Serialize for $value {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                <$record as $crate::benchmark::format::Record>::of(self).serialize(serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $value {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                <$record>::deserialize(deserializer)
                    .map($crate::benchmark::format::Record::into_value)
            }
        }

        impl schemars::JsonSchema for $value {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                <$record>::schema_name()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                <$record>::json_schema(generator)
            }
        }
    };
}

/// For plain values and the small vocabularies, which read the same in every format.
macro_rules! stored_as_they_are {
    ($($type:ty),*) => {$(
        impl $crate::benchmark::format::Record for $type {
            type Value = Self;

            fn of(value: &Self) -> Self {
                Clone::clone(value)
            }

            fn into_value(self) -> Self {
                self
            }
        }
    )*};
}

pub(crate) use {record, stored_as, stored_as_they_are};

stored_as_they_are!(bool, u32, u64, usize, String, BTreeSet<String>);
stored_as_they_are!(
    Difficulty, Edit, ErrorType, Origin, Place, Review, Splice, Split
);
stored_as_they_are!(
    Disclosure, Image, Implied, Outcome, Parameters, Rejection, Shard, Traffic
);
stored_as_they_are!(Choice, Retired, Selection);
stored_as_they_are!(Clues, Decoy, Evidence, Family, Hiding, World);
stored_as_they_are!(EarlierCommand, Refusal, Suggested, UpstreamSearch);

impl<R: Record> Record for Option<R> {
    type Value = Option<R::Value>;

    fn of(value: &Self::Value) -> Self {
        value.as_ref().map(R::of)
    }

    fn into_value(self) -> Self::Value {
        self.map(R::into_value)
    }
}

impl<R: Record> Record for Vec<R> {
    type Value = Vec<R::Value>;

    fn of(values: &Self::Value) -> Self {
        values.iter().map(R::of).collect()
    }

    fn into_value(self) -> Self::Value {
        self.into_iter().map(R::into_value).collect()
    }
}

impl<R: Record, const N: usize> Record for [R; N] {
    type Value = [R::Value; N];

    fn of(values: &Self::Value) -> Self {
        values.each_ref().map(R::of)
    }

    fn into_value(self) -> Self::Value {
        self.map(R::into_value)
    }
}

impl<R: Record> Record for BTreeMap<String, R> {
    type Value = BTreeMap<String, R::Value>;

    fn of(values: &Self::Value) -> Self {
        values
            .iter()
            .map(|(key, value)| (key.clone(), R::of(value)))
            .collect()
    }

    fn into_value(self) -> Self::Value {
        self.into_iter()
            .map(|(key, record)| (key, record.into_value()))
            .collect()
    }
}
