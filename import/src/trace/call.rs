//! One call of a trace, and its values, in buffers that the next call reuses.

/// A value. The items of a list follow it.
#[derive(Clone, Copy, Debug)]
pub enum Node {
    /// The trace has no value here.
    Missing,
    Null,
    /// Also a boolean, an enum or a mask.
    Integer(u64),
    F32(f32),
    F64(f64),
    /// An address, with nothing of what lies there.
    Pointer(u64),
    Text {
        start: usize,
        len: usize,
    },
    Blob {
        start: usize,
        len: usize,
    },
    /// An array or a structure, whose last item ends before the node at `end`.
    List {
        end: usize,
    },
}

#[derive(Default)]
pub struct Call {
    pub number: u64,
    pub thread: u32,
    /// A position in the trace's functions.
    pub function: usize,
    /// Whether apitrace made it up. Only format 6 says so.
    pub is_fake: bool,
    pub has_returned: bool,
    /// Positions in `nodes`, the first of which is [`Node::Missing`].
    pub(super) args: Vec<usize>,
    pub(super) result: usize,
    pub(super) nodes: Vec<Node>,
    pub(super) bytes: Vec<u8>,
    /// The bytes of data, skipped blobs included, so that both passes stop at the same place.
    pub data_len: u64,
}

#[derive(Clone, Copy)]
pub struct Value<'a> {
    call: &'a Call,
    at: usize,
}

impl Call {
    /// A large upload's memory is not kept for the rest of the trace.
    const KEPT_BYTES: usize = 64 << 20;

    pub(super) fn reset(&mut self, params: usize) {
        (self.is_fake, self.has_returned, self.result, self.data_len) = (false, false, 0, 0);
        self.args.clear();
        self.args.resize(params, 0);
        self.nodes.clear();
        self.nodes.push(Node::Missing);
        self.bytes.clear();
        self.bytes.shrink_to(Self::KEPT_BYTES);
    }

    /// Gives back the room that earlier calls needed, as thousands may be waiting to return.
    pub(super) fn shrink(&mut self) {
        self.nodes.shrink_to(512);
        self.bytes.shrink_to(8 << 10);
    }

    #[inline]
    pub fn arg(&self, position: usize) -> Value<'_> {
        Value { call: self, at: self.args.get(position).copied().unwrap_or(0) }
    }

    #[inline]
    pub fn result(&self) -> Value<'_> {
        Value { call: self, at: self.result }
    }

    pub fn integer(&self, position: usize) -> u64 {
        self.arg(position).integer()
    }

    /// The first number that an argument points at.
    pub fn output(&self, position: usize) -> Option<u64> {
        self.arg(position).integers().next()
    }

    /// Whether it returned neither zero nor null.
    pub fn succeeded(&self) -> bool {
        self.result().integer() != 0
    }
}

impl<'a> Value<'a> {
    #[inline(always)]
    pub fn node(self) -> Node {
        self.call.nodes[self.at]
    }

    /// Negative numbers wrap, and whatever is no number is 0.
    #[inline(always)]
    pub fn integer(self) -> u64 {
        match self.node() {
            Node::Integer(number) | Node::Pointer(number) => number,
            Node::F32(number) => number as i64 as u64,
            Node::F64(number) => number as i64 as u64,
            _ => 0,
        }
    }

    #[inline(always)]
    pub fn real(self) -> f64 {
        match self.node() {
            Node::F32(number) => number.into(),
            Node::F64(number) => number,
            _ => self.integer() as i64 as f64,
        }
    }

    /// The contents of a string or a blob.
    pub fn bytes(self) -> Option<&'a [u8]> {
        match self.node() {
            Node::Text { start, len } | Node::Blob { start, len } => Some(&self.call.bytes[start..][..len]),
            _ => None,
        }
    }

    pub fn text(self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    /// The elements of an array, or the members of a structure.
    #[inline]
    pub fn items(self) -> impl Iterator<Item = Value<'a>> {
        let end_of = |value: Self| if let Node::List { end } = value.node() { end } else { value.at + 1 };
        let (mut at, end) = (self.at + 1, end_of(self));
        std::iter::from_fn(move || {
            let item = (at < end).then_some(Self { at, ..self })?;
            at = end_of(item);
            Some(item)
        })
    }

    pub fn integers(self) -> impl Iterator<Item = u64> {
        self.items().map(Self::integer)
    }

    /// What a pointer to one thing points at.
    pub fn first(self) -> Option<Self> {
        self.items().next()
    }
}
