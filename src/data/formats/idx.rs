//! IDX, the format of MNIST: two zero bytes, a type, the number of dimensions, each dimension as a
//! big-endian 32-bit number, and then the values.

use anyhow::{Context, Result, bail};

use super::array::{Array, Element};

pub fn parse(bytes: &[u8]) -> Result<Array> {
    const SHORT: &str = "it is truncated: it ends inside its header";
    let (magic, rest) = bytes.split_first_chunk::<4>().context(SHORT)?;
    let (code, rank) = match *magic {
        [0, 0, 0x08, rank @ 1..=4] => ("u1", rank),
        [0, 0, 0x09, rank @ 1..=4] => ("i1", rank),
        [0, 0, 0x0b, rank @ 1..=4] => (">i2", rank),
        [0, 0, 0x0c, rank @ 1..=4] => (">i4", rank),
        [0, 0, 0x0d, rank @ 1..=4] => (">f4", rank),
        [0, 0, 0x0e, rank @ 1..=4] => (">f8", rank),
        _ => bail!(
            "it has the wrong magic number, {:#010x}; IDX pictures begin with 0x00000803 and \
             labels with 0x00000801",
            u32::from_be_bytes(*magic)
        ),
    };
    let (sides, values) = rest.split_at_checked(4 * usize::from(rank)).context(SHORT)?;
    let shape = sides.as_chunks().0.iter().map(|&side| u32::from_be_bytes(side) as usize).collect();
    Array::decode(shape, Element::parse(code)?, values)
}
