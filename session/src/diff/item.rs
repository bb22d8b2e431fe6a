//! One image of a side, with the key that pairs it with the other side's.

use std::ffi::OsString;

use anyhow::Result;
use glreel_pixels::Image;
use serde::{Deserialize, Serialize};

/// Every kind of input gives its images in this order.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Key {
    Frame(u64),
    /// The parts of a path.
    File(Vec<OsString>),
    Resource(String),
}

impl Key {
    pub fn file(path: &std::path::Path) -> Self {
        Self::File(path.iter().map(Into::into).collect())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Item {
    pub key: Key,
    pub name: String,
    pub image: Result<Image, String>,
}

impl Item {
    pub fn new(key: Key, name: String, image: Result<Image>) -> Self {
        Self { key, name, image: image.map_err(|error| format!("{error:#}")) }
    }

    pub fn resource(name: String, image: Result<Image>) -> Self {
        Self::new(Key::Resource(name.clone()), name, image)
    }
}
