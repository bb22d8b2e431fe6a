//! Random threads that mostly keep to their own objects must replay side by side exactly as they do in one order.

use glreel_replay::{Options, Replayer};
use glreel_stream::{Process, script};

use crate::random::Dice;

/// Threads 1 to 3 share objects, and 4 has a copy of them. Each has a context and a window of its own number.
const CONTEXTS: [&str; 4] = ["context 1", "context 2 shares 1", "context 3 shares 1", "context 4"];
const VERTEX: &str = "#version 430\\nlayout(location = 0) in vec2 at; out vec2 place; \
    void main() { gl_Position = vec4(at, 0, 1); place = at / 2 + 0.5; }";
const FRAGMENT: &str = "#version 430\\nlayout(location = 0) uniform vec4 tint; uniform sampler2D image; in vec2 place; \
    layout(std140, binding = 0) uniform Block { ivec4 more; }; layout(binding = 1) uniform samplerBuffer row; \
    out vec4 color; \
    void main() { color = fract(tint + texture(image, place) + (more.x & 255) / 256.0 + texelFetch(row, 0)); }";

/// In a step, `$` is the number of an object, `@` any small number, and `#` a byte. No other thread's calls come between
/// two that are joined by `&`.
const STEPS: &[&str] = &[
    "glUniform4f(0, 0.#, 0.#, 0.#, 0.#)",
    "glProgramUniform4fv(1$, 0, 1, [0.#, 0.#, 0.#, 0.#])",
    "glUseProgram(1$)",
    "glBindBuffer(GL_ARRAY_BUFFER, $); glVertexAttribPointer(0, 2, GL_BYTE, GL_TRUE, 0, 0x@)",
    "glBindBuffer(GL_COPY_WRITE_BUFFER, $); glBufferSubData(GL_COPY_WRITE_BUFFER, @, 3, [#, #, #])",
    "glNamedBufferSubData(1$, 0, 1, [#])",
    "glCopyNamedBufferSubData($, 1$, @, 0, 1)",
    "glBindBufferBase(GL_UNIFORM_BUFFER, 0, 1$)",
    "glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, 2$)",
    "glNamedBufferSubData(2$, @, 1, [@])",
    "glActiveTexture(GL_TEXTURE1); glBindTexture(GL_TEXTURE_BUFFER, 1$); glActiveTexture(GL_TEXTURE0)",
    "glTexSubImage2D(GL_TEXTURE_2D, 0, @, @, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, [#, #, #, #])",
    // GL leaves open when a context that does not bind the texture again sees a parameter. In Mesa an upload shows it.
    "glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_R, 0x190{3/4/5}) & \
     glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 1, 1, GL_RED, GL_UNSIGNED_BYTE, [#])",
    "glPixelStorei(GL_UNPACK_SKIP_PIXELS, {0/1})",
    "glNamedBufferData($, 16, [#, #, #, #, #, #, #, #, #, #, #, #, #, #, #, #], GL_STREAM_DRAW)",
    "glBindBuffer(GL_PIXEL_PACK_BUFFER, 1$); glReadPixels(@, @, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, 0x0); \
     glBindBuffer(GL_PIXEL_PACK_BUFFER, 0)",
    "glBindBuffer(GL_PIXEL_UNPACK_BUFFER, $); glTexSubImage2D(GL_TEXTURE_2D, 0, @, @, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, 0x4); \
     glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0)",
    "glScissor(@, @, 1, 1); glEnable(GL_SCISSOR_TEST); glClearColor(0.#, 0.#, 0, 1); glClear(GL_COLOR_BUFFER_BIT); \
     glDisable(GL_SCISSOR_TEST)",
    "{glFlush()/glFinish()/glGetError()/glPushAttrib(GL_TEXTURE_BIT) & glPopAttrib()}",
];
const DRAWS: &[&str] = &[
    "glDrawArrays(GL_TRIANGLE_STRIP, 0, 6)",
    "glDrawElements(GL_TRIANGLES, 6, GL_UNSIGNED_BYTE, 0x0)",
    "glBegin(GL_TRIANGLES); glVertex2f(-1, -1); glVertex2f(3, -0.#); glVertex2f(-0.#, 3); glEnd()",
    "glCopyTexSubImage2D(GL_TEXTURE_2D, 0, @, @, @, @, 1, 1)",
];
/// The capture has no error for these.
const MISTAKES: &[&str] = &["glScissor(0, 0, -1, 1)", "glDrawArrays(GL_TRIANGLES, 0, -1)", "glGenTextures(-1, [])"];

fn new_texture(name: &str) -> String {
    let texels = ["#"; 64].join(", ");
    format!(
        "glGenTextures(1, [{name}]) & glBindTexture(GL_TEXTURE_2D, {name}) & \
         glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST) & \
         glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 4, 4, 0, GL_RGBA, GL_UNSIGNED_BYTE, [{texels}])"
    )
}

fn objects(number: usize) -> String {
    let buffer = |name: &str, bytes: &str| {
        format!("glCreateBuffers(1, [{name}]); glNamedBufferData({name}, 16, [{bytes}], GL_DYNAMIC_DRAW)")
    };
    let shader = |name, stage, source| {
        format!(
            "glCreateShader({stage}) = {name} & glShaderSource({name}, 1, [\"{source}\"], NULL) & \
             glCompileShader({name}) & glAttachShader(1$, {name})"
        )
    };
    let noise = ["#"; 16].join(", ");
    let program =
        [shader("2$", "GL_VERTEX_SHADER", "VERTEX_TEXT"), shader("3$", "GL_FRAGMENT_SHADER", "FRAGMENT_TEXT")];
    let all = [
        buffer("$", &noise),
        buffer("1$", &noise),
        buffer("2$", &["@"; 16].join(", ")),
        new_texture("$"),
        new_texture("2$"),
        "glCreateTextures(GL_TEXTURE_BUFFER, 1, [1$]); glTextureBuffer(1$, GL_RGBA8, 1$)".into(),
        format!("glCreateProgram() = 1$; {}; glLinkProgram(1$)", program.join("; ")),
    ];
    all.join("; ").replace('$', &number.to_string())
}

/// What a thread has still to do, and the names of the textures that it draws to and with.
#[derive(Default)]
struct Thread {
    calls: Vec<String>,
    target: String,
    source: String,
}

struct Generator {
    dice: Dice,
    /// One in so many objects is another thread's.
    rarity: usize,
}

impl Generator {
    fn fill(&mut self, step: &str) -> String {
        let mut text = step.to_owned();
        if let Some((start, end)) = text.find('{').zip(text.find('}')) {
            let chosen = self.dice.pick(&step[start + 1..end].split('/').collect::<Vec<_>>());
            text.replace_range(start..=end, chosen);
        }
        let number = |letter| match letter {
            '@' => self.dice.roll(4).to_string(),
            '#' => self.dice.roll(256).to_string(),
            other => other.to_string(),
        };
        text.chars().map(number).collect()
    }

    fn step(&mut self, own: usize, thread: &mut Thread, may_fail: bool) -> String {
        let number = if self.dice.roll(self.rarity) == 0 { 1 + self.dice.roll(3) } else { own.min(3) };
        let texture = format!("{}{number}", self.dice.pick(&["", "2"]));
        let step = match self.dice.roll(80) {
            0..6 => {
                thread.target = texture.clone();
                format!("glBindFramebuffer(GL_FRAMEBUFFER, {own}); {}", attach(&texture))
            }
            6..8 => {
                thread.target.clear();
                "glBindFramebuffer(GL_FRAMEBUFFER, 0)".into()
            }
            8..15 => {
                thread.source = texture.clone();
                format!("glBindTexture(GL_TEXTURE_2D, {texture})")
            }
            // Deleting a texture takes it out of the bound framebuffer.
            15 if thread.target != texture => {
                thread.source = texture.clone();
                format!("glDeleteTextures(1, [{texture}]) & {}", new_texture(&texture))
            }
            16 => format!("swap {own}"),
            17 => format!("current none; current {own} on {own}"),
            18..22 if may_fail => self.dice.pick(MISTAKES).into(),
            22..48 if thread.source != thread.target => self.dice.pick(DRAWS).into(),
            _ => self.dice.pick(STEPS).into(),
        };
        self.fill(&step.replace('$', &number.to_string()))
    }

    fn trace(&mut self, steps: usize, fails: bool) -> String {
        let (mut lines, mut threads) = (Vec::from(CONTEXTS.map(String::from)), <[Thread; 4]>::default());
        for own in 1..=4 {
            lines.push(format!("window {own} 4x4; thread {own}; current {own} on {own}"));
            let made = if own == 1 || own == 4 { 1..4 } else { 0..0 };
            lines.extend(made.map(|number| self.fill(&objects(number))));
            lines.push(format!("glGenFramebuffers(1, [{own}]); {}", OPENING.replace('$', &own.min(3).to_string())));
            threads[own - 1].source = own.min(3).to_string();
        }
        for left in (0..steps).rev() {
            let own = 1 + self.dice.roll(4);
            let thread = &mut threads[own - 1];
            if thread.calls.is_empty() {
                let step = self.step(own, thread, fails && left < steps / 8);
                thread.calls = step.rsplit("; ").map(String::from).collect();
            }
            lines.push(format!("thread {own}"));
            lines.extend(thread.calls.pop());
        }
        for (own, thread) in (1..).zip(threads) {
            lines.push(format!("thread {own}"));
            lines.extend(thread.calls.into_iter().rev());
            lines.push(format!("swap {own}"));
        }
        for (own, texture) in [1, 4].into_iter().flat_map(|own| [1, 2, 3, 21, 22, 23].map(|texture| (own, texture))) {
            let blit =
                format!("glBlitNamedFramebuffer({own}, 0, 0, 0, 4, 4, 0, 0, 4, 4, GL_COLOR_BUFFER_BIT, GL_NEAREST)");
            let attach = attach(&texture.to_string());
            lines.push(format!("thread {own}; glBindFramebuffer(GL_FRAMEBUFFER, {own}); {attach}; {blit}; swap {own}"));
        }
        let text = lines.join("\n").replace("; ", "\n").replace(" & ", "\n");
        text.replace("VERTEX_TEXT", VERTEX).replace("FRAGMENT_TEXT", FRAGMENT)
    }
}

/// Each draw is added to the earlier ones, so that none can be wrong unseen.
const OPENING: &str = "glEnable(GL_COLOR_LOGIC_OP); glLogicOp(GL_XOR); glClear(GL_COLOR_BUFFER_BIT); glUseProgram(1$); \
    glBindTexture(GL_TEXTURE_2D, $); glBindTextureUnit(1, 1$); glBindBufferBase(GL_UNIFORM_BUFFER, 0, 1$); \
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, 2$); glBindBuffer(GL_ARRAY_BUFFER, $); \
    glVertexAttribPointer(0, 2, GL_BYTE, GL_TRUE, 0, 0x0); glEnableVertexAttribArray(0)";

fn attach(texture: &str) -> String {
    format!("glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, {texture}, 0)")
}

/// The pictures of some early frames and of all that end the trace, and the diagnostics at each of them.
fn replay(process: &Process, side_by_side: bool) -> Vec<(Vec<u8>, Vec<String>)> {
    let mut options = Options::default();
    (options.device, options.side_by_side) = (Some("llvmpipe".to_owned()), side_by_side);
    let (mut replayer, mut records) = (Replayer::new(process, options).unwrap(), process.records());
    let mut seen = Vec::new();
    while let Some(record) = records.next_record().unwrap() {
        replayer.apply(&record).unwrap();
        let place = record.place();
        if place.ends_frame && (place.frame.0 % 8 == 0 || place.frame.0 + 16 >= process.frames()) {
            let diagnostics = replayer.diagnostics().iter().map(ToString::to_string).collect();
            seen.push((replayer.picture().unwrap().rgb, diagnostics));
        }
    }
    seen
}

fn check(seeds: std::ops::Range<u64>, fails: bool) {
    for seed in seeds {
        let mut generator = Generator { dice: Dice(seed), rarity: [3, 10, 40][seed as usize % 3] };
        let process = script::process(&generator.trace(3000, fails));
        let in_order = replay(&process, false);
        assert_eq!(in_order.last().unwrap().1.is_empty(), !fails, "seed {seed}: {:?}", in_order.last());
        assert!(in_order == replay(&process, true), "seed {seed}");
    }
}

/// Set `GLREEL_TEST_SEEDS` to try more.
#[test]
fn the_pictures_are_those_of_the_one_order() {
    check(0..std::env::var("GLREEL_TEST_SEEDS").map_or(6, |count| count.parse().unwrap()), false);
}

#[test]
fn the_diagnostics_are_those_of_the_one_order() {
    check(1000..1003, true);
}
