//! Reads a buffer's bytes as rows of one type of number.

use std::ops::Range;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Scalar {
    #[default]
    Float,
    Half,
    Double,
    Int,
    Uint,
    Short,
    Ushort,
    Byte,
    Ubyte,
    Hex,
}

/// Each type with its name and size.
pub const SCALARS: [(Scalar, &str, u64); 10] = [
    (Scalar::Float, "float", 4),
    (Scalar::Half, "half", 2),
    (Scalar::Double, "double", 8),
    (Scalar::Int, "int", 4),
    (Scalar::Uint, "uint", 4),
    (Scalar::Short, "short", 2),
    (Scalar::Ushort, "ushort", 2),
    (Scalar::Byte, "byte", 1),
    (Scalar::Ubyte, "ubyte", 1),
    (Scalar::Hex, "hex bytes", 1),
];

impl Scalar {
    pub fn name(self) -> &'static str {
        SCALARS[self as usize].1
    }

    pub fn size(self) -> u64 {
        SCALARS[self as usize].2
    }

    /// There are [`Self::size`] bytes.
    fn text(self, bytes: &[u8]) -> String {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        match self {
            Self::Float => format!("{:?}", f32::from_bits(bits as u32)),
            Self::Half => format!("{:?}", half::f16::from_bits(bits as u16)),
            Self::Double => format!("{:?}", f64::from_bits(bits)),
            Self::Int => (bits as i32).to_string(),
            Self::Short => (bits as i16).to_string(),
            Self::Byte => (bits as i8).to_string(),
            Self::Uint | Self::Ushort | Self::Ubyte => bits.to_string(),
            Self::Hex => format!("{bits:02x}"),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Layout {
    pub scalar: Scalar,
    pub columns: u64,
    pub offset: u64,
    /// 0 means tightly packed, as it does in GL.
    pub stride: u64,
}

impl Default for Layout {
    fn default() -> Self {
        Self { scalar: Scalar::Float, columns: 4, offset: 0, stride: 0 }
    }
}

impl Layout {
    fn row_size(self) -> u64 {
        self.columns * self.scalar.size()
    }

    fn step(self) -> u64 {
        if self.stride == 0 { self.row_size() } else { self.stride }
    }

    /// The last row may be partial.
    pub fn rows(self, buffer_size: u64) -> usize {
        buffer_size.saturating_sub(self.offset).div_ceil(self.step()) as usize
    }

    pub fn bytes_of(self, rows: Range<usize>) -> Range<u64> {
        let start = |row: usize| self.offset + row as u64 * self.step();
        start(rows.start)..start(rows.end.saturating_sub(1).max(rows.start)) + self.row_size()
    }

    /// `bytes` are those of the buffer from `first` on. A cell that they lack is empty.
    pub fn cells(self, row: usize, first: u64, bytes: &[u8]) -> impl Iterator<Item = String> {
        let (start, size) = (self.bytes_of(row..row + 1).start, self.scalar.size());
        (0..self.columns).map(move |column| {
            let cell = (start + column * size)
                .checked_sub(first)
                .and_then(|at| bytes.get(at as usize..)?.get(..size as usize));
            cell.map(|cell| self.scalar.text(cell)).unwrap_or_default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_follow_the_offset_and_the_stride() {
        let bytes = [0, 0, 0xc0, 0x3f, 0xfe, 0xff, 0, 0xbc, 7];
        let row = |layout: Layout, row, first: usize| Vec::from_iter(layout.cells(row, first as u64, &bytes[first..]));
        let of = |scalar| Layout { scalar, columns: 2, ..Layout::default() };
        assert_eq!(row(of(Scalar::Float), 0, 0)[0], "1.5");
        assert_eq!(row(of(Scalar::Half), 1, 4), ["NaN", "-1.0"]);
        assert_eq!(row(of(Scalar::Hex), 4, 0), ["07", ""]);
        let sparse = Layout { offset: 1, stride: 3, ..of(Scalar::Short) };
        assert_eq!((sparse.rows(9), sparse.bytes_of(1..3)), (3, 4..11));
        assert_eq!([row(sparse, 0, 3), row(sparse, 1, 3)], [["", "-449"], ["-2", "-17408"]]);
        assert!(SCALARS.iter().enumerate().all(|(at, row)| row.0 as usize == at));
    }
}
