//! Files as people save them, and files that mean harm.
