//! Writes a trace from a few lines of text, for tests. It panics on a line that it cannot read.
//!
//! ```text
//! wglCreateContext(*1) = *2                    * marks a pointer
//! @1 glUniform2fv(0, 1, [0.5, 1.0])            on thread 1; a number with a point is a float
//! fake glVertexPointer(2, GL_FLOAT, 0, <f32 0 1>)    a blob, of u8, u16, u32 or f32
//! glGetUniformLocation(3, "tint") = 7
//! wglChoosePixelFormat(*1, [{40, 1, 0x25}])    a structure
//! enter glFinish()                             a call that stays open
//! leave 5                                      and its return, by number
//! ```

use std::collections::HashMap;

use glreel_gl_api::enums;

struct Writer {
    version: u8,
    bytes: Vec<u8>,
    /// The ids of functions, enums and structures, each by a key that no other kind has.
    ids: HashMap<String, u64>,
}

fn eat(text: &mut &str, prefix: &str) -> bool {
    text.trim_start().strip_prefix(prefix).map(|rest| *text = rest).is_some()
}

fn word<'a>(text: &mut &'a str) -> &'a str {
    let start = text.trim_start();
    let len = start.find(|letter: char| !letter.is_alphanumeric() && !"_.-".contains(letter)).unwrap_or(start.len());
    *text = &start[len..];
    &start[..len]
}

fn number(word: &str) -> i64 {
    let parsed = word.strip_prefix("0x").map_or_else(|| word.parse(), |digits| i64::from_str_radix(digits, 16));
    parsed.unwrap_or_else(|_| panic!("{word:?} is no number"))
}

/// Splits a list at its own commas, and takes its end.
fn items<'a>(text: &mut &'a str) -> Vec<&'a str> {
    let (whole, mut items, mut start, mut depth, mut is_quoted) = (*text, Vec::new(), 0, 0, false);
    for (at, letter) in whole.char_indices() {
        match letter {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '[' | '{' => depth += 1,
            ']' | '}' if depth > 0 => depth -= 1,
            ',' | ']' | '}' | ')' if depth == 0 => {
                items.extend(Some(whole[start..at].trim()).filter(|item| !item.is_empty()));
                (start, *text) = (at + 1, &whole[at + 1..]);
                if letter != ',' {
                    return items;
                }
            }
            _ => {}
        }
    }
    panic!("{whole:?} has no end")
}

impl Writer {
    fn integer(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    fn signed(&mut self, number: i64) {
        self.bytes.push(if number < 0 { 3 } else { 4 });
        self.integer(number.unsigned_abs());
    }

    fn string(&mut self, bytes: impl AsRef<[u8]>) {
        self.integer(bytes.as_ref().len() as u64);
        self.bytes.extend(bytes.as_ref());
    }

    /// True if its definition has to follow.
    fn id(&mut self, key: &str) -> bool {
        let next = self.ids.len() as u64;
        let id = *self.ids.entry(key.to_owned()).or_insert(next);
        self.integer(id);
        id == next
    }

    fn signature(&mut self, name: &str, members: usize) {
        if self.id(name) {
            self.string(name);
            self.integer(members as u64);
            (0..members).for_each(|member| self.string(format!("member{member}")));
        }
    }

    fn named(&mut self, name: &str) {
        let value = enums::by_name(name).unwrap_or_else(|| panic!("{name} is no enum")).into();
        self.bytes.push(9);
        if self.id(name) {
            self.bytes.extend((self.version >= 3).then_some(1));
            self.string(name);
            self.signed(value);
        }
        if self.version >= 3 {
            self.signed(value);
        }
    }

    fn blob(&mut self, text: &str) {
        let mut words = text.trim_end_matches('>').split_whitespace();
        let kind = words.next().expect("a type");
        let element = |word: &str| match kind {
            "f32" => word.parse::<f32>().expect("a float").to_le_bytes().to_vec(),
            _ => number(word).to_le_bytes()[..number(&kind[1..]) as usize / 8].to_vec(),
        };
        self.bytes.push(8);
        self.string(words.flat_map(element).collect::<Vec<_>>());
    }

    fn value(&mut self, mut text: &str) {
        if eat(&mut text, "[") {
            let elements = items(&mut text);
            self.bytes.push(11);
            self.integer(elements.len() as u64);
            elements.into_iter().for_each(|element| self.value(element));
        } else if eat(&mut text, "{") {
            let members = items(&mut text);
            self.bytes.push(12);
            self.signature(&format!("struct{}", members.len()), members.len());
            members.into_iter().for_each(|member| self.value(member));
        } else if eat(&mut text, "\"") {
            self.bytes.push(7);
            self.string(text.trim_end_matches('"').replace("\\n", "\n"));
        } else if eat(&mut text, "<") {
            self.blob(text);
        } else if eat(&mut text, "*") {
            self.bytes.push(13);
            self.integer(number(text) as u64);
        } else {
            match word(&mut text) {
                "NULL" => self.bytes.push(0),
                name if name.starts_with("GL_") => self.named(name),
                real if real.contains('.') => {
                    self.bytes.push(5);
                    self.bytes.extend(real.parse::<f32>().expect("a float").to_le_bytes());
                }
                integer => self.signed(number(integer)),
            }
        }
    }

    fn enter(&mut self, line: &mut &str) {
        let thread = if eat(line, "@") { number(word(line)) } else { 0 };
        let (is_fake, name) = (eat(line, "fake "), word(line));
        assert!(eat(line, "("), "{name} has no arguments");
        let args = items(line);
        self.bytes.push(0);
        if self.version >= 4 {
            self.integer(thread as u64);
        }
        self.signature(name, args.len());
        if is_fake && self.version >= 6 {
            self.bytes.extend([5, 1]);
        }
        for (position, arg) in args.into_iter().enumerate() {
            self.bytes.extend([1, position as u8]);
            self.value(arg);
        }
        self.bytes.push(0);
    }

    fn leave(&mut self, call: u64, mut rest: &str) {
        self.bytes.push(1);
        self.integer(call);
        if eat(&mut rest, "=") {
            self.bytes.push(2);
            self.value(rest.trim());
        }
        self.bytes.push(0);
    }
}

/// The stream in a format version, with no container.
pub fn stream(version: u8, text: &str) -> Vec<u8> {
    let (mut writer, mut calls) = (Writer { version, bytes: vec![version], ids: HashMap::new() }, 0);
    if version >= 6 {
        writer.bytes.push(version);
        ["process.name", "scripted", ""].into_iter().for_each(|text| writer.string(text));
    }
    for mut line in text.lines().filter(|line| !line.trim().is_empty()) {
        if eat(&mut line, "leave ") {
            let call = number(word(&mut line));
            writer.leave(call as u64, line);
            continue;
        }
        let stays_open = eat(&mut line, "enter ");
        writer.enter(&mut line);
        if !stays_open {
            writer.leave(calls, line);
        }
        calls += 1;
    }
    writer.bytes
}

/// A stream in apitrace's usual container.
pub fn snappy(stream: &[u8]) -> Vec<u8> {
    let mut file = b"at".to_vec();
    for chunk in stream.chunks(1 << 20) {
        let packed = snap::raw::Encoder::new().compress_vec(chunk).expect("a small chunk");
        file.extend((packed.len() as u32).to_le_bytes().into_iter().chain(packed));
    }
    file
}
