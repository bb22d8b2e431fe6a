//! Reads images, buffers and state from any live context.
