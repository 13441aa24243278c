//! What the prompt and the worker say to each other.
//!
//! A frame is a marker, two lengths, a message and some raw bytes. The worker's frames share a
//! pipe with whatever its kernels print, so all that comes before a marker is a kernel's output.

use std::io::{self, BufRead, Read, Write};
use std::ops::Range;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::cuda::ConvolutionShape;
use crate::tensor::gpu::kernels::{Definition, KernelId};
use crate::tensor::gpu::launcher::{Place, Product, Timed};
use crate::tensor::gpu::list::{Bias, Command, Launch};
use crate::tensor::gpu::order::Turn;

/// It is not UTF-8, and it has a zero byte only at its end.
const MARKER: &[u8] = b"\xff\xfelearn worker frame\xfe\xff\0";

/// Nearly all are calls of the worker's launcher.
#[derive(Serialize, Deserialize)]
pub enum Request {
    Order(Order),
    Question(Question),
}

/// Gets no reply, so the prompt runs ahead of the worker as the worker does of the card.
#[derive(Serialize, Deserialize)]
pub enum Order {
    Unmap(u64),
    Free(u64),
    /// Of the frame's bytes.
    Upload(u64),
    /// To the frame's bytes.
    SetVariable(KernelId, String),
    Unload(KernelId),
    Run(Command),
    /// After giving new arguments to the launches at some positions.
    RunGraph(u64, Vec<(usize, Launch)>),
    DropGraph(u64),
}

#[derive(Serialize, Deserialize)]
pub enum Question {
    Reserve(Range<u64>),
    /// The handle of the memory comes just before the frame.
    Map(u64, usize),
    Allocate(usize, Place),
    Download(u64, usize),
    Variable(KernelId, String),
    Synchronize,
    Load(KernelId, Definition),
    CanAddBias(Product, bool, Bias),
    PlanConvolution(ConvolutionShape),
    Record(u64, Vec<Command>, Vec<Turn>),
    Time(Timed),
}

/// An answer is in the frame's bytes.
pub type Reply = Result<(), Failure>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub message: String,
    /// The driver's name for it.
    pub code: Option<String>,
    /// Whether work has been lost, so that the worker does no more.
    pub is_fatal: bool,
}

pub struct Frame<T> {
    pub output: Vec<u8>,
    pub message: T,
    pub bytes: Vec<u8>,
}

pub fn send(pipe: &mut impl Write, message: &impl Serialize, bytes: &[u8]) -> io::Result<()> {
    let message = postcard::to_stdvec(message).map_err(io::Error::other)?;
    let lengths = [message.len() as u64, bytes.len() as u64].map(u64::to_le_bytes);
    // A small frame goes in one write, so that its reader wakes once.
    let (first, rest) = bytes.split_at(bytes.len().min(4096));
    pipe.write_all(&[MARKER, lengths.as_flattened(), &message, first].concat())?;
    pipe.write_all(rest)?;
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
