//! Kills, a lost engine, a full disk and other faults, after which nothing is lost.
