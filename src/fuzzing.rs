//! Entry points to the parsers, for the fuzzer.
