//! What a model gives: one tensor, or several as a script function arranged them.

use std::any::Any;
use std::rc::Rc;

use anyhow::{Result, bail};

use crate::tensor::Tensor;

pub enum Output {
    One(Tensor),
    /// An array or a map, which only script code looks into, and the tensors in it.
    Several(Rc<dyn Any>, Vec<Tensor>),
}

impl Output {
    pub fn tensors(&self) -> &[Tensor] {
        match self {
            Self::One(tensor) => std::slice::from_ref(tensor),
            Self::Several(_, tensors) => tensors,
        }
    }

    pub fn one(self) -> Result<Tensor> {
        match self {
            Self::One(tensor) => Ok(tensor),
            Self::Several(..) => bail!(
                "the model gives an array or a map of tensors, where one tensor is needed\n\
                 help: pick one with a function, such as `|x| net(x)[0]`, or `stack` them; \
                 `train` and `evaluate` take them all with `loss=|output, target| ...`"
            ),
        }
    }
}

impl From<Tensor> for Output {
    fn from(tensor: Tensor) -> Self {
        Self::One(tensor)
    }
}
