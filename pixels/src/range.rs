//! The least and greatest value of each channel, found in one pass.

use serde::{Deserialize, Serialize};

use crate::{image::Image, layout::Element};

/// A multiple of every channel count, so each lane keeps to one channel and the loop becomes vector code.
const LANES: usize = 48;

/// A value that keeps its type in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Value {
    Integer(i64),
    Float(f32),
}

impl From<Value> for f64 {
    fn from(value: Value) -> Self {
        match value {
            Value::Integer(value) => value as f64,
            Value::Float(value) => value.into(),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Range {
    /// `None` for a channel with no finite value.
    #[serde(rename = "range")]
    channels: Vec<Option<[Value; 2]>>,
    /// How many values are NaN or infinite.
    pub non_finite: usize,
}

/// `least` and `greatest` bound every finite value of the type.
fn scan<T: Copy + PartialOrd, const N: usize>(
    image: &Image,
    [least, greatest]: [T; 2],
    read: impl Fn([u8; N]) -> T,
    is_finite: impl Fn(T) -> bool,
    wrap: impl Fn(T) -> Value,
) -> Range {
    let (mut lows, mut highs, mut non_finite) = ([greatest; LANES], [least; LANES], 0);
    let mut take = |values: &[[u8; N]]| {
        for ((low, high), &bytes) in lows.iter_mut().zip(&mut highs).zip(values) {
            let value = read(bytes);
            let finite = is_finite(value);
            non_finite += usize::from(!finite);
            *low = if finite & (value < *low) { value } else { *low };
            *high = if finite & (value > *high) { value } else { *high };
        }
    };
    let (blocks, rest) = image.bytes.as_chunks().0.as_chunks::<LANES>();
    blocks.iter().for_each(|block| take(block));
    take(rest);

    let count = image.channels.count();
    let channel = |first: usize| {
        let lanes = || (first..LANES).step_by(count);
        let low = lanes().map(|lane| lows[lane]).fold(greatest, |one, next| if next < one { next } else { one });
        let high = lanes().map(|lane| highs[lane]).fold(least, |one, next| if next > one { next } else { one });
        (low <= high).then(|| [wrap(low), wrap(high)])
    };
    Range { channels: (0..count).map(channel).collect(), non_finite }
}

fn integer(value: impl Into<i64>) -> Value {
    Value::Integer(value.into())
}

impl Range {
    pub fn of(image: &Image) -> Self {
        macro_rules! integers {
            ($type:ty) => {
                scan(image, [<$type>::MIN, <$type>::MAX], <$type>::from_le_bytes, |_| true, integer)
            };
        }
        match image.element {
            Element::U8 => integers!(u8),
            Element::U16 => integers!(u16),
            Element::U32 => integers!(u32),
            Element::I8 => integers!(i8),
            Element::I16 => integers!(i16),
            Element::I32 => integers!(i32),
            Element::F32 => scan(image, [f32::MIN, f32::MAX], f32::from_le_bytes, f32::is_finite, Value::Float),
        }
    }

    pub fn channel(&self, channel: usize) -> Option<[f64; 2]> {
        self.channels[channel].map(|ends| ends.map(f64::from))
    }

    /// The range of these channels together.
    pub fn joint(&self, channels: impl Iterator<Item = usize>) -> Option<[f64; 2]> {
        channels.filter_map(|channel| self.channel(channel)).reduce(|[a, b], [c, d]| [a.min(c), b.max(d)])
    }

    /// The span to show as black to white, so that differences are plain. The colours share one span, and alpha is left out.
    pub fn stretch(&self, image: &Image) -> [f64; 2] {
        match self.joint(0..image.channels.color_count()).unwrap_or_default() {
            [low, high] if low < high => [low, high],
            [only, _] => image.natural_span().unwrap_or([only.min(0.0), only.max(1.0)]),
        }
    }
}
