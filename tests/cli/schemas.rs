//! The JSON Schemas, against what is really written.
