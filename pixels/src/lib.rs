//! Pixel formats, images, and their files.
