//! Python's pickles, read as data only.
//!
//! A pickle is a program for a small stack machine, and Python would call any function that it
//! names. Here a call is merely written down, and only the calls that build NumPy arrays are let
//! in.

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;

use super::array::{Array, Element, Numbers};

const DAMAGED: &str = "it is a damaged pickle";

/// The place of a value in [`Pickle::values`]. A list is filled after it has been referred to.
type Id = usize;

enum Value<'a> {
    Nothing,
    Number(f64),
    /// Bytes or text.
    String(&'a [u8]),
    /// A list, a tuple, or a dict's keys and values in turn.
    Items(Vec<Id>),
    Function(Function),
    Call {
        function: Function,
        arguments: Id,
        state: Option<Id>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Function {
    EmptyArray,
    ArrayFromBuffer,
    Scalar,
    ElementType,
    Latin1,
}

pub struct Pickle<'a> {
    values: Vec<Value<'a>>,
    stack: Vec<Id>,
    /// The height of the stack at each open mark.
    marks: Vec<usize>,
    memo: FxHashMap<u64, Id>,
    unread: &'a [u8],
}

impl<'a> Pickle<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        ensure!(bytes.first() == Some(&0x80), "it has the wrong magic number for a binary pickle");
        let (values, stack, marks, memo) = Default::default();
        let mut pickle = Self { values, stack, marks, memo, unread: bytes };
        loop {
            match pickle.take(1)?[0] {
                b'.' => return Ok(pickle),
                opcode => pickle.step(opcode)?,
            }
        }
    }

    /// The array, or the list of numbers, under this key of the pickled dict.
    pub fn array(&self, key: &str) -> Result<Array> {
        let id = self.field(key)?;
        let Value::Items(items) = &self.values[id] else { return self.numpy_array(id) };
        let numbers: Result<Vec<f32>> = items.iter().map(|&item| self.number(item)).collect();
        Ok(Array { shape: vec![items.len()], numbers: Numbers::Floats(numbers?) })
    }

    /// The list of strings under this key of the pickled dict.
    pub fn strings(&self, key: &str) -> Result<Vec<String>> {
        self.items(self.field(key)?)?.iter().map(|&item| self.text(item)).collect()
    }

    fn step(&mut self, opcode: u8) -> Result<()> {
        let value = match opcode {
            b'N' => Value::Nothing,
            0x88 => Value::Number(1.0),
            0x89 => Value::Number(0.0),
            b'K' => Value::Number(self.whole(1)? as f64),
            b'M' => Value::Number(self.whole(2)? as f64),
            b'J' => Value::Number(f64::from(self.whole(4)? as i32)),
            b'G' => Value::Number(f64::from_bits(self.whole(8)?.swap_bytes())),
            0x8a => Value::Number(long(self.counted(1)?)),
            b'U' | b'C' | 0x8c => Value::String(self.counted(1)?),
            b'T' | b'B' | b'X' => Value::String(self.counted(4)?),
            0x8d | 0x8e | 0x96 => Value::String(self.counted(8)?),
            b']' | b'}' | b')' => Value::Items(Vec::new()),
            b't' | b'l' | b'd' => Value::Items(self.pop_to_mark()?),
            0x85..=0x87 => Value::Items(self.pop(usize::from(opcode - 0x84))?),
            b'c' => Value::Function(function(&self.line()?, &self.line()?)?),
            0x93 => {
                let names = self.pop(2)?;
                Value::Function(function(&self.text(names[0])?, &self.text(names[1])?)?)
            }
            b'R' => {
                let call = self.pop(2)?;
                let Value::Function(function) = self.values[call[0]] else { bail!(DAMAGED) };
                Value::Call { function, arguments: call[1], state: None }
            }
            _ => return self.step_without_new_value(opcode),
        };
        self.stack.push(self.values.len());
        self.values.push(value);
        Ok(())
    }

    fn step_without_new_value(&mut self, opcode: u8) -> Result<()> {
        match opcode {
            0x80 => _ = self.take(1)?, // the protocol's number
            0x95 => _ = self.take(8)?, // the length of a frame
            0x98 => {}                 // "this buffer is read-only"
            b'(' => self.marks.push(self.stack.len()),
            b'q' | b'r' | 0x94 => {
                let key = match opcode {
                    b'q' => self.whole(1)?,
                    b'r' => self.whole(4)?,
                    _ => self.memo.len() as u64,
                };
                self.memo.insert(key, self.top()?);
            }
            b'h' | b'j' => {
                let key = self.whole(if opcode == b'h' { 1 } else { 4 })?;
                self.stack.push(*self.memo.get(&key).context(DAMAGED)?);
            }
            b'a' | b's' | b'e' | b'u' => {
                let more = match opcode {
                    b'a' => self.pop(1)?,
                    b's' => self.pop(2)?,
                    _ => self.pop_to_mark()?,
                };
                let top = self.top()?;
                let Value::Items(items) = &mut self.values[top] else { bail!(DAMAGED) };
                items.extend(more);
            }
            b'b' => {
                let (new_state, top) = (self.pop(1)?[0], self.top()?);
                let Value::Call { state, .. } = &mut self.values[top] else { bail!(DAMAGED) };
                *state = Some(new_state);
            }
            _ => bail!("it is not plain data: it has the pickle instruction {opcode:#04x}"),
        }
        Ok(())
    }

    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        let split = self.unread.split_at_checked(count);
        let (taken, rest) = split.context("it is truncated: the pickle ends too soon")?;
        self.unread = rest;
        Ok(taken)
    }

    /// A little-endian number of `size` bytes.
    fn whole(&mut self, size: usize) -> Result<u64> {
        Ok(self.take(size)?.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    /// Bytes that follow their count, which is `size` bytes long.
    fn counted(&mut self, size: usize) -> Result<&'a [u8]> {
        let count = self.whole(size)?;
        self.take(usize::try_from(count).context(DAMAGED)?)
    }

    fn line(&mut self) -> Result<String> {
        let length =
            self.unread.iter().position(|&byte| byte == b'\n').unwrap_or(self.unread.len());
        Ok(String::from_utf8_lossy(&self.take(length + 1)?[..length]).into_owned())
    }

    fn top(&self) -> Result<Id> {
        self.stack.last().copied().context(DAMAGED)
    }

    fn pop(&mut self, count: usize) -> Result<Vec<Id>> {
        let height = self.stack.len().checked_sub(count).context(DAMAGED)?;
        Ok(self.stack.split_off(height))
    }

    fn pop_to_mark(&mut self) -> Result<Vec<Id>> {
        let height = self.marks.pop().context(DAMAGED)?;
        self.pop(self.stack.len().checked_sub(height).context(DAMAGED)?)
    }

    fn field(&self, key: &str) -> Result<Id> {
        let (pairs, _) = self.items(self.top()?)?.as_chunks();
        let pair = pairs.iter().find(|&&[name, _]| self.text(name).is_ok_and(|name| name == key));
        pair.map(|&[_, value]| value).with_context(|| format!("it has no `{key}` entry"))
    }

    fn items(&self, id: Id) -> Result<&[Id]> {
        let Value::Items(items) = &self.values[id] else {
            bail!("it lacks a list where one belongs")
        };
        Ok(items)
    }

    fn bytes(&self, id: Id) -> Result<Vec<u8>> {
        match self.values[id] {
            Value::String(bytes) => Ok(bytes.to_vec()),
            // Python 3 writes bytes for Python 2 as text, one character a byte.
            Value::Call { function: Function::Latin1, arguments, .. } => {
                let first = *self.items(arguments)?.first().context(DAMAGED)?;
                let Value::String(text) = self.values[first] else { bail!(DAMAGED) };
                Ok(String::from_utf8_lossy(text).chars().map(|letter| letter as u8).collect())
            }
            _ => bail!("it lacks a string where one belongs"),
        }
    }

    fn text(&self, id: Id) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(id)?).into_owned())
    }

    fn number(&self, id: Id) -> Result<f32> {
        match self.values[id] {
            Value::Number(number) => Ok(number as f32),
            Value::Call { function: Function::Scalar, arguments, .. } => {
                let &[element, bytes] = self.items(arguments)? else { bail!(DAMAGED) };
                let array = Array::decode(vec![1], self.element(element)?, &self.bytes(bytes)?)?;
                Ok(array.into_floats()[0])
            }
            _ => bail!("it lacks a number where one belongs"),
        }
    }

    fn element(&self, id: Id) -> Result<Element> {
        let Value::Call { function: Function::ElementType, arguments, state: Some(state) } =
            self.values[id]
        else {
            bail!(DAMAGED)
        };
        let (&[code, ..], &[_, order, ..]) = (self.items(arguments)?, self.items(state)?) else {
            bail!(DAMAGED)
        };
        Element::parse(&[self.text(order)?, self.text(code)?].concat())
    }

    fn numpy_array(&self, id: Id) -> Result<Array> {
        let (shape, element, bytes, fortran) = match self.values[id] {
            Value::Call { function: Function::EmptyArray, state: Some(state), .. } => {
                let &[_, shape, element, fortran, bytes] = self.items(state)? else {
                    bail!(DAMAGED)
                };
                (shape, element, bytes, self.number(fortran)? != 0.0)
            }
            Value::Call { function: Function::ArrayFromBuffer, arguments, .. } => {
                let &[bytes, element, shape, order] = self.items(arguments)? else {
                    bail!(DAMAGED)
                };
                (shape, element, bytes, self.text(order)? == "F")
            }
            _ => bail!("it lacks an array where one belongs"),
        };
        let side = |&id: &Id| match self.values[id] {
            Value::Number(side) => Ok(side as usize),
            _ => bail!(DAMAGED),
        };
        let shape = self.items(shape)?.iter().map(side).collect::<Result<_>>()?;
        let array = Array::decode(shape, self.element(element)?, &self.bytes(bytes)?)?;
        Ok(if fortran { array.into_row_major() } else { array })
    }
}

fn function(module: &str, name: &str) -> Result<Function> {
    Ok(match (module.split('.').next(), name) {
        (Some("numpy"), "_reconstruct" | "ndarray") => Function::EmptyArray,
        (Some("numpy"), "_frombuffer") => Function::ArrayFromBuffer,
        (Some("numpy"), "scalar") => Function::Scalar,
        (Some("numpy"), "dtype") => Function::ElementType,
        (Some("_codecs"), "encode") => Function::Latin1,
        _ => bail!(
            "it is not plain data: the pickle asks to run `{module}.{name}`, which was refused"
        ),
    })
}

/// A little-endian, two's-complement number of any length.
fn long(bytes: &[u8]) -> f64 {
    let Some((&highest, rest)) = bytes.split_last() else { return 0.0 };
    rest.iter()
        .rev()
        .fold(f64::from(highest as i8), |number, &byte| number * 256.0 + f64::from(byte))
}
