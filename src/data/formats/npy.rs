//! NumPy's `.npy`, several of which make up an `.npz`. Its header is the text of a Python dict:
//! `{'descr': '|u1', 'fortran_order': False, 'shape': (60000, 28, 28), }`.

use anyhow::{Context, Result};

use super::array::{Array, Element};

const MAGIC: &[u8] = b"\x93NUMPY";

pub fn parse(bytes: &[u8]) -> Result<Array> {
    let rest =
        bytes.strip_prefix(MAGIC).context("it has the wrong magic number for a NumPy array")?;
    let (header, values) =
        split_header(rest).context("it is truncated: it ends inside its header")?;
    let header = String::from_utf8_lossy(header).replace('"', "'").replace(' ', "");
    let between = |start: &str, end: char| {
        let found = header.split_once(start).and_then(|(_, rest)| rest.split_once(end));
        found.map(|(field, _)| field).context("its header does not describe an array of numbers")
    };
    let element = Element::parse(between("'descr':'", '\'')?)?;
    let sides = between("'shape':(", ')')?.split(',').filter(|side| !side.is_empty());
    // Python 2 wrote an L after a long number.
    let shape: Result<Vec<usize>, _> =
        sides.map(|side| side.trim_end_matches('L').parse()).collect();
    let array = Array::decode(shape.context("its header has a damaged shape")?, element, values)?;
    Ok(if header.contains("'fortran_order':True") { array.into_row_major() } else { array })
}

fn split_header(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    match bytes.split_first_chunk()? {
        ([1, _], rest) => {
            let (length, rest) = rest.split_first_chunk()?;
            rest.split_at_checked(u16::from_le_bytes(*length).into())
        }
        (_, rest) => {
            let (length, rest) = rest.split_first_chunk()?;
            rest.split_at_checked(u32::from_le_bytes(*length) as usize)
        }
    }
}
