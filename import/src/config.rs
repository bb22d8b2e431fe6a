//! A trace does not record the format of a window, so that is inferred from what the program asked for and was told.

use glreel_gl_api::enums::*;
use glreel_stream::event::{SurfaceFormat, SurfaceId};
use rustc_hash::FxHashMap;

use crate::trace::Value;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ConfigId {
    /// A `GLXFBConfig` or an `EGLConfig`.
    Handle(u64),
    Visual(u64),
    PixelFormat(u64),
    /// What GL said of one surface.
    Surface(SurfaceId),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Red,
    Green,
    Blue,
    Alpha,
    Depth,
    Stencil,
    Accumulation,
    Samples,
    SampleBuffers,
    Float,
    Srgb,
    DoubleBuffered,
}

const FIELDS: usize = Field::DoubleBuffered as usize + 1;

impl Field {
    /// The field that a query of the default framebuffer, or of one of its attachments, asks for.
    pub fn of_gl(pname: u32, attachment: u32) -> Option<Self> {
        let is_color = matches!(attachment, GL_FRONT_LEFT | GL_BACK_LEFT | GL_BACK | GL_FRONT);
        Some(match pname {
            GL_RED_BITS => Self::Red,
            GL_GREEN_BITS => Self::Green,
            GL_BLUE_BITS => Self::Blue,
            GL_ALPHA_BITS => Self::Alpha,
            GL_DEPTH_BITS => Self::Depth,
            GL_STENCIL_BITS => Self::Stencil,
            GL_SAMPLES => Self::Samples,
            GL_FRAMEBUFFER_ATTACHMENT_RED_SIZE if is_color => Self::Red,
            GL_FRAMEBUFFER_ATTACHMENT_GREEN_SIZE if is_color => Self::Green,
            GL_FRAMEBUFFER_ATTACHMENT_BLUE_SIZE if is_color => Self::Blue,
            GL_FRAMEBUFFER_ATTACHMENT_ALPHA_SIZE if is_color => Self::Alpha,
            GL_FRAMEBUFFER_ATTACHMENT_DEPTH_SIZE if attachment == GL_DEPTH => Self::Depth,
            GL_FRAMEBUFFER_ATTACHMENT_STENCIL_SIZE if attachment == GL_STENCIL => Self::Stencil,
            _ => return None,
        })
    }

    /// The field and value of an attribute of GLX, EGL or WGL. Their numbers, in that order here, do not overlap.
    pub fn of((attribute, value): (u32, u32)) -> Option<(Self, u32)> {
        Some(match attribute {
            8 | 0x3024 | 0x2015 => (Self::Red, value),
            9 | 0x3023 | 0x2017 => (Self::Green, value),
            10 | 0x3022 | 0x2019 => (Self::Blue, value),
            11 | 0x3021 | 0x201B => (Self::Alpha, value),
            12 | 0x3025 | 0x2022 => (Self::Depth, value),
            13 | 0x3026 | 0x2023 => (Self::Stencil, value),
            14 | 0x201E => (Self::Accumulation, value),
            100_001 | 0x3031 | 0x2042 => (Self::Samples, value),
            100_000 | 0x3032 | 0x2041 => (Self::SampleBuffers, value),
            0x20B2 | 0x20A9 => (Self::Srgb, value),
            5 | 0x2011 => (Self::DoubleBuffered, value),
            // The render type, the component type and the pixel type.
            0x8011 => (Self::Float, value & (0x4 | 0x8)),
            0x3339 => (Self::Float, (value == 0x333B).into()),
            0x2013 => (Self::Float, (value == 0x21A0).into()),
            _ => return None,
        })
        .filter(|_| value != DONT_CARE)
    }
}

const DONT_CARE: u32 = u32::MAX;

/// By [`Field`].
#[derive(Clone, Copy, Default)]
struct Config {
    stated: [Option<u32>; FIELDS],
    /// The most that any request which this configuration met asked for.
    requested: [Option<u32>; FIELDS],
    /// Whether the configuration came first for a request for none. GLX and EGL put first what has none.
    declined: [bool; FIELDS],
}

impl Config {
    /// Where nothing is known, the format is what apitrace's replayer uses.
    fn format(&self) -> SurfaceFormat {
        let is_absent = |at: usize| self.declined[at] && self.requested[at] == Some(0);
        let stated = |field: Field| self.stated[field as usize].or(is_absent(field as usize).then_some(0));
        let at_least =
            |field, usual: u32| stated(field).unwrap_or(usual.max(self.requested[field as usize].unwrap_or(0)));
        let double_buffered = stated(Field::DoubleBuffered).or(self.requested[Field::DoubleBuffered as usize]);
        let [red, green, blue] = [Field::Red, Field::Green, Field::Blue].map(|field| at_least(field, 8));
        SurfaceFormat {
            red,
            green,
            blue,
            alpha: at_least(Field::Alpha, if red == 10 { 2 } else { red.max(8) }),
            // Programs ask for 32 bits of depth, and are given 24.
            depth: stated(Field::Depth).unwrap_or(24),
            stencil: stated(Field::Stencil).unwrap_or(8),
            accumulation: if at_least(Field::Accumulation, 0) == 0 { 0 } else { at_least(Field::Accumulation, 16) },
            samples: Some(at_least(Field::Samples, 0)).filter(|&samples| samples > 1).unwrap_or(0),
            float: at_least(Field::Float, 0) != 0,
            srgb: at_least(Field::Srgb, 0) != 0,
            double_buffered: double_buffered != Some(0),
        }
    }
}

/// What the trace tells of each configuration.
#[derive(Default)]
pub struct Configs(FxHashMap<ConfigId, Config>);

impl Configs {
    pub fn format(&self, surface: SurfaceId, config: Option<ConfigId>, like_apitrace: bool) -> SurfaceFormat {
        let known = |id| self.0.get(&id).copied();
        let (own, config) = (known(ConfigId::Surface(surface)), config.and_then(known).unwrap_or_default());
        let stated = std::array::from_fn(|field| config.stated[field].or(own.and_then(|own| own.stated[field])));
        let format = Config { stated, ..config }.format();
        let SurfaceFormat { srgb, double_buffered, .. } = format;
        if like_apitrace { SurfaceFormat { srgb, double_buffered, ..Config::default().format() } } else { format }
    }

    /// glretrace heeds only a request that also names sample buffers, and no answer of EGL's.
    pub fn samples_of_glretrace(&self, id: ConfigId, is_egl: bool) -> u32 {
        let Some(Config { stated, requested, .. }) = self.0.get(&id) else { return 0 };
        let asked = requested[Field::Samples as usize].filter(|_| requested[Field::SampleBuffers as usize] > Some(0));
        stated[Field::Samples as usize].filter(|_| !is_egl).or(asked).filter(|&samples| samples > 1).unwrap_or(0)
    }

    /// The driver told the program these fields of a configuration.
    pub fn learn(&mut self, id: ConfigId, fields: impl IntoIterator<Item = (Field, u32)>) {
        for (field, value) in fields {
            self.0.entry(id).or_default().stated[field as usize] = Some(value);
        }
    }

    /// The driver offered these configurations for a request.
    pub fn offer(&mut self, ids: impl IntoIterator<Item = ConfigId>, request: impl IntoIterator<Item = (Field, u32)>) {
        let mut requested = [None; FIELDS];
        request.into_iter().for_each(|(field, value)| requested[field as usize] = Some(value));
        for (place, id) in ids.into_iter().enumerate() {
            let known = self.0.entry(id).or_default();
            known.requested = std::array::from_fn(|field| known.requested[field].max(requested[field]));
            if place == 0 && matches!(id, ConfigId::Handle(_)) {
                for field in [Field::Alpha, Field::Depth, Field::Stencil] {
                    known.declined[field as usize] |= requested[field as usize] == Some(0);
                }
            }
        }
    }

    pub fn copy(&mut self, from: ConfigId, to: ConfigId) {
        if let Some(&config) = self.0.get(&from) {
            self.0.entry(to).or_insert(config);
        }
    }
}

/// The keys and values of an attribute list, up to its end mark.
pub fn attributes<'a>(list: Value<'a>, end: u32) -> impl Iterator<Item = (u32, u32)> + 'a {
    let mut numbers = list.integers().map(|number| number as u32);
    std::iter::from_fn(move || numbers.next().filter(|&key| key != end).zip(numbers.next()))
}

pub fn attribute(list: Value, end: u32, key: u32) -> Option<u32> {
    attributes(list, end).filter(|pair| pair.0 == key).last().map(|pair| pair.1)
}
