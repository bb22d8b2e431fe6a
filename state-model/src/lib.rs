//! The shadow state machine: what a stream of calls did, with no driver.
