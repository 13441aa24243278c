//! What the prompt and the worker say to each other.
//!
//! A frame is a marker, two lengths, a message and some raw bytes. The worker's frames share a
//! pipe with whatever its kernels print, so all that comes before a marker is a kernel's output.

use std::io::{self, BufRead, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::cuda::{Arg, LaunchShape};

/// It is not UTF-8, and it has a zero byte only at its end.
const MARKER: &[u8] = b"\xff\xfelearn worker frame\xfe\xff\0";

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Keep the frame's bytes on the card under this id.
    Upload(u64),
    Download(u64),
    Free(Vec<u64>),
    Launch(Box<Job>),
    Time(Box<Job>),
}

/// Compiled code, and the names in it of a kernel and its variables.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub image: Vec<u8>,
    pub name: String,
    pub symbols: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub entry: Entry,
    pub shape: LaunchShape,
    pub parameters: Vec<Parameter>,
    /// The arrays that the kernel can change.
    pub written: Vec<u64>,
    /// For each of the entry's variables, its value, or `None` for the one it was compiled with.
    pub symbols: Symbols,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Parameter {
    Value(Arg),
    Array(u64),
}

pub type Symbols = Vec<Option<Vec<u8>>>;

pub type Reply = Result<Done, Failure>;

/// Empty, except after a launch.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Done {
    /// For each of the entry's variables, its value now, if that is not the one it started with.
    pub symbols: Symbols,
    pub seconds: Vec<f64>,
}

#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub message: String,
    /// The driver's name for it.
    pub code: Option<String>,
    /// What was printed meanwhile, such as a failed assertion.
    pub output: String,
}

pub struct Frame<T> {
    pub output: Vec<u8>,
    pub message: T,
    pub bytes: Vec<u8>,
}

pub fn send(pipe: &mut impl Write, message: &impl Serialize, bytes: &[u8]) -> io::Result<()> {
    let message = postcard::to_stdvec(message).map_err(io::Error::other)?;
    let lengths = [message.len() as u64, bytes.len() as u64].map(u64::to_le_bytes);
    pipe.write_all(&[MARKER, lengths.as_flattened(), &message].concat())?;
    pipe.write_all(bytes)?;
    pipe.flush()
}

pub fn receive<T: DeserializeOwned>(pipe: &mut impl BufRead) -> io::Result<Frame<T>> {
    let mut output = Vec::new();
    while !output.ends_with(MARKER) {
        if pipe.read_until(0, &mut output)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    output.truncate(output.len() - MARKER.len());
    let mut lengths = [[0; 8]; 2];
    pipe.read_exact(lengths.as_flattened_mut())?;
    let mut part = |length: [u8; 8]| {
        let (length, mut bytes) = (u64::from_le_bytes(length), Vec::new());
        bytes.try_reserve_exact(length as usize).map_err(io::Error::other)?;
        match pipe.by_ref().take(length).read_to_end(&mut bytes)? as u64 == length {
            true => Ok(bytes),
            false => Err(io::Error::from(io::ErrorKind::UnexpectedEof)),
        }
    };
    let message = postcard::from_bytes(&part(lengths[0])?).map_err(io::Error::other)?;
    Ok(Frame { output, message, bytes: part(lengths[1])? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn printed_text_is_told_from_frames_and_a_cut_frame_is_an_error() -> io::Result<()> {
        let mut pipe = b"thread 0\0 says \xff\xfe".to_vec();
        send(&mut pipe, &7_u32, MARKER)?;
        let frame: Frame<u32> = receive(&mut &pipe[..])?;
        assert_eq!(frame.output, b"thread 0\0 says \xff\xfe");
        assert_eq!((frame.message, &frame.bytes[..]), (7, MARKER));
        assert!((0..pipe.len()).all(|end| receive::<u32>(&mut &pipe[..end]).is_err()));
        Ok(())
    }
}
