//! What the preloaded library and the collector share.
