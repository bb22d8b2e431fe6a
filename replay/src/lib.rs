//! Replays a capture with no display.
