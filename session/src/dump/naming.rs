//! Names an image's files after what it is, in letters, digits and hyphens only.

use glreel_inspect::{ObjectKind, StoredImage};
use rustc_hash::FxHashMap;

const LONGEST_SLUG: usize = 40;

/// Counts the uses of each stem.
#[derive(Default)]
pub struct Names(FxHashMap<String, u32>);

fn slug(text: &str) -> Option<String> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    slug.truncate(LONGEST_SLUG);
    Some(slug.trim_end_matches('-').to_owned()).filter(|slug| !slug.is_empty())
}

impl Names {
    /// A file name without its extension, which no earlier image has.
    pub fn stem(&mut self, image: &StoredImage) -> String {
        let object = &image.object;
        let target = object.target.as_deref().unwrap_or_default();
        let layered = ["ARRAY", "CUBE_MAP", "3D"].iter().any(|word| target.contains(word));
        // A surface has a front and a back, and a context has a texture 0 for each target.
        let shares_name = object.kind == ObjectKind::Surface || object.name == 0;
        let parts = [
            image.after_call.map(|call| format!("call-{:08}", call.0)),
            Some(format!("group-{}", object.share_group)),
            object.context.map(|context| format!("context-{}", context.0)),
            Some(format!("{}-{:06}", <&str>::from(object.kind), object.name)),
            slug(target.trim_start_matches("GL_TEXTURE_")).filter(|_| shares_name),
            object.deleted.then(|| format!("deleted-{}", object.generation)),
            object.label.as_deref().and_then(slug),
            (object.kind == ObjectKind::Texture).then(|| format!("level-{}", image.level)),
            image.layer.filter(|&layer| layered || layer > 0).map(|layer| format!("layer-{layer:03}")),
            image.sample.map(|sample| format!("sample-{sample}")),
            Some(<&str>::from(image.aspect).to_owned()),
        ];
        let stem = parts.into_iter().flatten().collect::<Vec<_>>().join("-");
        // Any other stem ends in an aspect, so a number at the end cannot collide.
        match *self.0.entry(stem.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
            1 => stem,
            uses => format!("{stem}-{uses}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slug_is_short_and_plain() {
        assert_eq!(slug("../../Shadow map\0 #2?.png").as_deref(), Some("shadow-map-2-png"));
        assert_eq!(slug("影/.."), None);
        assert_eq!(slug(&"abc ".repeat(100)), Some(["abc"; 10].join("-")));
    }
}
