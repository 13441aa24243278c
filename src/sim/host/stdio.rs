//! stdio.h: the standard streams, and real files.

use std::fs::{self, File};
use std::io::{self, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::libc::Args;
use super::scan::{self, Input};
use super::{Console, Host, Run, failed};
use crate::sim::bytecode::Builtin;
use crate::sim::finding::Misuse;
use crate::sim::{limits, printf};

const STDIN: u64 = 1;
const STDOUT: u64 = 2;
const STDERR: u64 = 3;
const EOF: u64 = -1_i64 as u64;
/// About how many instructions a byte of output is worth, so that an endless flood is cut short.
pub const STEPS_PER_BYTE: u64 = 200;

#[derive(Default)]
struct Stream {
    /// `None` for the standard streams.
    file: Option<BufReader<File>>,
    /// Bytes that were put back, the next one last.
    returned: Vec<u8>,
    has_ended: bool,
}

pub struct Files<'a> {
    console: Console<'a>,
    /// By handle. `None` once closed.
    streams: Vec<Option<Stream>>,
    /// Whether the standard streams have had text since this was cleared, and how the latest ended.
    pub has_printed: bool,
    pub is_amid_line: bool,
}

/// What `scanf` reads.
enum Source {
    Stream(u64),
    Text(Vec<u8>),
}

struct Reader<'r> {
    source: &'r mut dyn Read,
    returned: &'r mut Vec<u8>,
    has_ended: &'r mut bool,
}

impl Input for Reader<'_> {
    fn get(&mut self) -> Option<u8> {
        let mut byte = [0];
        let byte = self
            .returned
            .pop()
            .or_else(|| self.source.read_exact(&mut byte).ok().map(|()| byte[0]));
        *self.has_ended = byte.is_none();
        byte
    }

    fn unget(&mut self, byte: u8) {
        self.returned.push(byte);
    }
}

impl<'a> Files<'a> {
    pub fn new(console: Console<'a>) -> Self {
        Self {
            console,
            streams: (0..=STDERR).map(|handle| (handle > 0).then(Stream::default)).collect(),
            has_printed: false,
            is_amid_line: false,
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.console.output.flush()
    }

    pub fn print(&mut self, text: &[u8]) -> io::Result<()> {
        self.note_printing(text);
        self.console.output.write_all(text)
    }

    fn note_printing(&mut self, text: &[u8]) {
        if let Some(&last) = text.last() {
            (self.has_printed, self.is_amid_line) = (true, last != b'\n');
        }
    }

    fn stream(&mut self, handle: u64) -> Option<&mut Stream> {
        self.streams.get_mut(handle as usize)?.as_mut()
    }

    fn locate(&self, name: &str, mode: &[u8]) -> anyhow::Result<PathBuf> {
        let can_write = !mode.starts_with(b"r") || mode.contains(&b'+');
        self.console.locate.map_or_else(|| Ok(name.into()), |locate| locate(name, can_write))
    }

    fn open(&mut self, path: &Path, mode: &[u8]) -> io::Result<u64> {
        let (letter, both) = (*mode.first().ok_or(ErrorKind::InvalidInput)?, mode.contains(&b'+'));
        let mut options = File::options();
        options.read(letter == b'r' || both).write(letter == b'w' || both).append(letter == b'a');
        let file = options.create(letter != b'r').truncate(letter == b'w').open(path)?;
        self.streams.push(Some(Stream { file: Some(BufReader::new(file)), ..Stream::default() }));
        Ok(self.streams.len() as u64 - 1)
    }

    fn reader(&mut self, handle: u64) -> Option<Reader<'_>> {
        let Stream { file, returned, has_ended } =
            self.streams.get_mut(handle as usize)?.as_mut()?;
        let source: &mut dyn Read = match file {
            Some(file) => file,
            None => {
                // A prompt has to be seen before it can be answered.
                self.console.output.flush().ok()?;
                &mut self.console.input
            }
        };
        Some(Reader { source, returned, has_ended })
    }

    fn seek(&mut self, handle: u64, offset: i64, whence: u64) -> Option<u64> {
        let stream = self.stream(handle)?;
        let unread = std::mem::take(&mut stream.returned).len() as i64;
        stream.has_ended = false;
        let position = match whence {
            0 => SeekFrom::Start(offset.try_into().ok()?),
            1 => SeekFrom::Current(offset.saturating_sub(unread)),
            _ => SeekFrom::End(offset),
        };
        stream.file.as_mut()?.seek(position).ok()
    }

    /// Fails only if standard output does. Otherwise it tells whether the text was written.
    fn write(&mut self, handle: u64, text: &[u8]) -> io::Result<bool> {
        match handle {
            STDOUT => self.print(text).map(|()| true),
            STDERR => {
                self.note_printing(text);
                self.flush().map(|()| self.console.errors.write_all(text).is_ok())
            }
            _ => {
                let file = self.stream(handle).and_then(|stream| stream.file.as_mut());
                Ok(file.is_some_and(|file| write_through(file, text).is_ok()))
            }
        }
    }
}

/// The letters are those of `headers/c/system.h`.
fn act_on_path(action: u8, path: &Path, other: &Path) -> io::Result<u64> {
    match action {
        b's' => Ok(path.metadata()?.len()),
        b'd' => Ok(path.is_dir().into()),
        b'm' => fs::create_dir(path).map(|()| 0),
        b'n' => fs::rename(path, other).map(|()| 0),
        _ if path.is_dir() => fs::remove_dir(path).map(|()| 0),
        _ => fs::remove_file(path).map(|()| 0),
    }
}

/// A failure becomes Linux's number for it, negated.
fn or_errno(result: io::Result<u64>) -> u64 {
    result.unwrap_or_else(|error| {
        let number: i64 = match error.kind() {
            ErrorKind::NotFound => 2,
            ErrorKind::PermissionDenied => 13,
            ErrorKind::AlreadyExists => 17,
            ErrorKind::NotADirectory => 20,
            ErrorKind::IsADirectory => 21,
            ErrorKind::InvalidInput => 22,
            ErrorKind::DirectoryNotEmpty => 39,
            _ => 5,
        };
        -number as u64
    })
}

fn write_through(file: &mut BufReader<File>, text: &[u8]) -> io::Result<()> {
    if !file.buffer().is_empty() {
        // Seeking drops what was read ahead.
        let position = file.stream_position()?;
        file.seek(SeekFrom::Start(position))?;
    }
    file.get_mut().write_all(text)
}

impl Host<'_> {
    /// `None` if the function is not one of stdio's.
    pub(super) fn stdio(&mut self, function: Builtin, args: Args) -> Run<Option<u64>> {
        let [a, b, c, d] = args.first();
        match function {
            Builtin::Fread | Builtin::Fwrite => self.check_file(d)?,
            Builtin::Ungetc => self.check_file(b)?,
            Builtin::Fprintf | Builtin::Fscanf | Builtin::Fclose | Builtin::Fgetc => {
                self.check_file(a)?
            }
            Builtin::Feof | Builtin::Fseek | Builtin::Ftell => self.check_file(a)?,
            _ => {}
        }
        Ok(Some(match function {
            Builtin::Printf => self.print(STDOUT, args.0)?,
            Builtin::Fprintf => self.print(a, args.after(1))?,
            Builtin::Sprintf => self.print_into(a, u64::MAX, args.after(1))?,
            Builtin::Snprintf => self.print_into(a, b, args.after(2))?,
            Builtin::Scanf => self.scan(Source::Stream(STDIN), args.0)?,
            Builtin::Fscanf => self.scan(Source::Stream(a), args.after(1))?,
            Builtin::Sscanf => {
                let text = self.read_text(a, usize::MAX)?;
                self.scan(Source::Text(text), args.after(1))?
            }
            Builtin::Fopen => {
                let (name, mode) = (self.read_text(a, usize::MAX)?, self.read_text(b, 8)?);
                let path = self.files.locate(&String::from_utf8_lossy(&name), &mode);
                or_errno(self.files.open(&path.map_err(failed)?, &mode))
            }
            Builtin::Path => {
                let mode: &[u8] = if matches!(a as u8, b's' | b'd') { b"r" } else { b"w" };
                let mut locate = |name| {
                    let name = self.read_text(name, usize::MAX)?;
                    self.files.locate(&String::from_utf8_lossy(&name), mode).map_err(failed)
                };
                let (path, other) =
                    (locate(b)?, if a as u8 == b'n' { locate(c)? } else { PathBuf::new() });
                or_errno(act_on_path(a as u8, &path, &other))
            }
            Builtin::Fclose => {
                self.files.streams[a as usize] = None;
                0
            }
            Builtin::Fwrite => {
                // A struct's padding may be written to a file, but nothing unset may be printed.
                let bytes = b.saturating_mul(c);
                let data =
                    if d > STDERR { self.read_for_file(a, bytes)? } else { self.read(a, bytes)? };
                if self.emit(d, &data)? { c } else { 0 }
            }
            Builtin::Fread => {
                let wanted = b.saturating_mul(c).min(limits::OBJECT_BYTES) as usize;
                let data = self
                    .files
                    .reader(d)
                    .map(|mut reader| reader.take_while(wanted, |_| true))
                    .unwrap_or_default();
                self.write(a, &data, &[])?;
                (data.len() as u64).checked_div(b).unwrap_or(0)
            }
            Builtin::Fgetc => {
                self.files.reader(a).and_then(|mut reader| reader.get()).map_or(EOF, u64::from)
            }
            Builtin::Ungetc => {
                if let Some(stream) = self.files.stream(b).filter(|_| a != EOF) {
                    stream.returned.push(a as u8);
                    stream.has_ended = false;
                }
                a
            }
            Builtin::Feof => self.files.stream(a).is_some_and(|stream| stream.has_ended).into(),
            Builtin::Fseek => self.files.seek(a, b as i64, c).map_or(EOF, |_| 0),
            Builtin::Ftell => self.files.seek(a, 0, 1).unwrap_or(EOF),
            Builtin::Fflush => self.files.flush().map(|()| 0).map_err(failed)?,
            _ => return Ok(None),
        }))
    }

    fn check_file(&mut self, handle: u64) -> Run {
        if self.files.stream(handle).is_some() {
            return Ok(());
        }
        Err(self.stop(Misuse::ClosedFile))
    }

    /// `args` starts with the format.
    fn format(&mut self, args: &[u64]) -> Run<Vec<u8>> {
        let [template] = Args(args).first();
        let template = self.read_text(template, usize::MAX)?;
        printf::format(&template, Args(args).after(1), |address, most| {
            self.read_text(address, most)
        })
    }

    fn emit(&mut self, handle: u64, text: &[u8]) -> Run<bool> {
        self.budget.charge(text.len() as u64 * STEPS_PER_BYTE);
        self.files.write(handle, text).map_err(failed)
    }

    fn print(&mut self, handle: u64, args: &[u64]) -> Run<u64> {
        let text = self.format(args)?;
        Ok(if self.emit(handle, &text)? { text.len() as u64 } else { EOF })
    }

    fn print_into(&mut self, buffer: u64, room: u64, args: &[u64]) -> Run<u64> {
        let mut text = self.format(args)?;
        let length = text.len() as u64;
        if room > 0 {
            text.truncate(length.min(room - 1) as usize);
            text.push(0);
            self.write(buffer, &text, &[])?;
        }
        Ok(length)
    }

    /// `args` starts with the format.
    fn scan(&mut self, source: Source, args: &[u64]) -> Run<u64> {
        let [format] = Args(args).first();
        let format = self.read_text(format, usize::MAX)?;
        let items = match source {
            Source::Stream(handle) => {
                self.files.reader(handle).and_then(|mut reader| scan::scanf(&format, &mut reader))
            }
            Source::Text(text) => {
                scan::scanf(&format, &mut text.into_iter().rev().collect::<Vec<u8>>())
            }
        };
        let Some(items) = items else { return Ok(EOF) };
        for (item, &address) in items.iter().zip(Args(args).after(1)) {
            self.write(address, item, &[])?;
        }
        Ok(items.len() as u64)
    }
}
