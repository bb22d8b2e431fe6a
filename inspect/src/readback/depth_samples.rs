//! Finds all 32 bits of a sample of normalised depth. A shader fetches only about 24, but the depth test compares
//! them all, so a binary search around what was fetched tells the rest.

use glreel_gl_api::{Cmd, dispatch::GL, enums::*};
use glreel_pixels::{Aspect, Channels, Image, Layout, Number};

use super::scratch::{Attached, Temporary};
use super::{access::check, shaders, transfer};

const FRAGMENT: &str = "uniform sampler2D depths;
out vec4 color;
void main() {
    color = vec4(1);
    gl_FragDepth = texelFetch(depths, ivec2(gl_FragCoord.xy), 0).r;
}";

/// The distance from one stored value to the next.
const STEP: f64 = 1.0 / u32::MAX as f64;
/// How far a fetched value may be from the stored one.
const FETCH_ERROR: f64 = 1024.0 * STEP;

/// Two floats, of which only the lower passes `GL_LEQUAL` against the sample.
struct Bounds {
    low: f32,
    high: f32,
}

impl Bounds {
    fn around(fetched: u32) -> Self {
        let depth = f64::from(fetched) * STEP;
        Self { low: (depth - FETCH_ERROR).max(0.0) as f32, high: (depth + FETCH_ERROR) as f32 }
    }

    /// `None` once no stored value can lie between the two that one of them does not give.
    fn middle(&self) -> Option<f32> {
        let (middle, width) = (self.low.midpoint(self.high), f64::from(self.high - self.low));
        (self.low < middle && middle < self.high && width > STEP / 2.0).then_some(middle)
    }
}

fn words(pixels: &Image) -> Vec<u32> {
    pixels.bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// Draws a depth of its own choice at each pixel.
struct DepthTester {
    size: [u32; 2],
    /// A framebuffer that has the samples as its depth, and a colour that shows where a test passed.
    multisampled: Temporary,
    /// A framebuffer with the same formats, and one sample.
    plain: Temporary,
    _objects: [Temporary; 5],
}

impl DepthTester {
    fn new(texture: u32, samples: u32, size @ [width, height]: [u32; 2]) -> Result<Self, String> {
        const TARGET: u32 = GL_TEXTURE_2D_MULTISAMPLE;
        let marks = Temporary::texture(TARGET);
        GL.call(Cmd::glTexImage2DMultisample, &[TARGET, samples, GL_R8, width, height, GL_TRUE]);
        let [color, depth] = [GL_R8, GL_DEPTH_COMPONENT32].map(|format| Temporary::renderbuffer(format, size));
        check("to make room for a copy of it")?;
        let multisampled = Temporary::framebuffer(Attached::Texture(TARGET, marks.name), Aspect::Color)?;
        GL.call(Cmd::glFramebufferTexture2D, &[GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, TARGET, texture, 0]);
        let plain = Temporary::framebuffer(Attached::Renderbuffer(color.name), Aspect::Color)?;
        GL.call(Cmd::glFramebufferRenderbuffer, &[GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER, depth.name]);
        let candidates = Temporary::texture(GL_TEXTURE_2D);
        GL.call(Cmd::glTexParameteri, &[GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST]);
        shaders::use_program(shaders::preamble(), FRAGMENT, "depths", &[])?;
        Ok(Self { size, multisampled, plain, _objects: [marks, color, depth, candidates, Temporary::vertex_array()] })
    }

    fn draw(&self, function: u32, depths: impl Iterator<Item = f32>) {
        let (depths, [width, height]) = (Vec::from_iter(depths), self.size.map(|side| side as i32));
        assert_eq!(depths.len(), width as usize * height as usize);
        // SAFETY: there is a float for each pixel, and our context has the initial unpack state.
        unsafe {
            let texels = depths.as_ptr().cast();
            GL.glTexImage2D(GL_TEXTURE_2D, 0, GL_R32F as _, width, height, 0, GL_RED, GL_FLOAT, texels);
        }
        GL.call(Cmd::glEnable, &[GL_DEPTH_TEST]);
        GL.call(Cmd::glDepthFunc, &[function]);
        shaders::cover(self.size);
        GL.call(Cmd::glDisable, &[GL_DEPTH_TEST]);
    }

    fn resolve(&self, mask: u32) {
        let [width, height] = self.size;
        GL.call(Cmd::glBindFramebuffer, &[GL_READ_FRAMEBUFFER, self.multisampled.name]);
        GL.call(Cmd::glBindFramebuffer, &[GL_DRAW_FRAMEBUFFER, self.plain.name]);
        GL.call(Cmd::glBlitFramebuffer, &[0, 0, width, height, 0, 0, width, height, mask, GL_NEAREST]);
    }

    fn read(&self, channels: Channels, bits: u32) -> Result<Image, String> {
        check("to test its samples")?;
        GL.call(Cmd::glBindFramebuffer, &[GL_FRAMEBUFFER, self.plain.name]);
        transfer::read_pixels(Layout::uniform(channels, Number::Unorm, bits), self.size)
    }

    /// A byte for each pixel, which is 0 where the depth fails the test against this sample.
    fn test(&self, sample: u32, function: u32, depths: impl Iterator<Item = f32>) -> Result<Vec<u8>, String> {
        GL.call(Cmd::glBindFramebuffer, &[GL_FRAMEBUFFER, self.multisampled.name]);
        GL.call(Cmd::glClear, &[GL_COLOR_BUFFER_BIT]);
        GL.call(Cmd::glEnable, &[GL_SAMPLE_MASK]);
        GL.call(Cmd::glSampleMaski, &[0, 1u32 << sample]);
        GL.call(Cmd::glDepthMask, &[GL_FALSE]);
        self.draw(function, depths);
        GL.call(Cmd::glDepthMask, &[GL_TRUE]);
        GL.call(Cmd::glDisable, &[GL_SAMPLE_MASK]);
        self.resolve(GL_COLOR_BUFFER_BIT);
        Ok(self.read(Channels::R, 8)?.bytes)
    }

    /// What the driver stores for these floats.
    fn stored(&self, depths: impl Iterator<Item = f32>) -> Result<Vec<u32>, String> {
        GL.call(Cmd::glBindFramebuffer, &[GL_FRAMEBUFFER, self.plain.name]);
        self.draw(GL_ALWAYS, depths);
        Ok(words(&self.read(Channels::Depth, 32)?))
    }

    /// A value that no float gives came from a clear or a blit, which set every sample of a pixel. So the resolved
    /// image shows it, unless it was drawn over. Then any value between the same two floats passes the same tests.
    fn find_unreached(&self, depths: &mut [u32], is_equal: &[u8], bounds: &[Bounds]) -> Result<(), String> {
        let above = self.stored(bounds.iter().map(|bounds| bounds.high))?;
        self.resolve(GL_DEPTH_BUFFER_BIT);
        let resolved = words(&self.read(Channels::Depth, 32)?);
        let mut sorted = resolved.clone();
        sorted.sort_unstable();
        for (at, depth) in depths.iter_mut().enumerate().filter(|&(at, _)| is_equal[at] == 0) {
            let between = depth.saturating_add(1)..above[at];
            let elsewhere = sorted.get(sorted.partition_point(|&other| other < between.start)).copied();
            let shown = [Some(resolved[at]), elsewhere].into_iter().flatten().find(|shown| between.contains(shown));
            *depth = shown.unwrap_or(between.start);
        }
        Ok(())
    }
}

/// Makes exact what a shader fetched from one sample of a 2D multisample texture. Any other format is exact already.
pub fn refine(texture: u32, samples: u32, sample: u32, fetched: Image) -> Result<Image, String> {
    if (fetched.channels, fetched.number, fetched.bits[0]) != (Channels::Depth, Number::Unorm, 32) {
        return Ok(fetched);
    }
    if sample >= u32::BITS {
        return Err("32 bits of depth can be read from only the first 32 samples".to_owned());
    }
    let tester = DepthTester::new(texture, samples, fetched.size)?;
    let mut bounds = Vec::from_iter(words(&fetched).into_iter().map(Bounds::around));
    while bounds.iter().any(|bounds| bounds.middle().is_some()) {
        let passed =
            tester.test(sample, GL_LEQUAL, bounds.iter().map(|bounds| bounds.middle().unwrap_or(bounds.low)))?;
        for (bounds, passed) in bounds.iter_mut().zip(passed) {
            match (bounds.middle(), passed) {
                (Some(middle), 0) => bounds.high = middle,
                (Some(middle), _) => bounds.low = middle,
                (None, _) => {}
            }
        }
    }
    let mut depths = tester.stored(bounds.iter().map(|bounds| bounds.low))?;
    let is_equal = tester.test(sample, GL_EQUAL, bounds.iter().map(|bounds| bounds.low))?;
    if is_equal.contains(&0) {
        tester.find_unreached(&mut depths, &is_equal, &bounds)?;
    }
    Ok(Image { bytes: depths.into_iter().flat_map(u32::to_le_bytes).collect(), ..fetched })
}
