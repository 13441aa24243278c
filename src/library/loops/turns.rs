//! On a GPU, the turns of a loop that trains run as the steps of `train` do.

use std::rc::Rc;

use anyhow::Result;

use super::gradients;
use crate::language::{Interpreter, Turns};
use crate::tensor::Device;
use crate::tensor::gpu::ScriptLoop;

struct OnGpu(ScriptLoop, Interpreter);

pub fn begin_loop(interpreter: &Interpreter, place: usize) -> Option<Box<dyn Turns>> {
    let Device::Cuda(gpu) = Device::current() else { return None };
    let script = interpreter.clone();
    let turns = ScriptLoop::new(gpu, place, Rc::new(move || script.site()));
    Some(Box::new(OnGpu(turns, interpreter.clone())))
}

impl Turns for OnGpu {
    fn take(&mut self, body: &mut dyn FnMut()) -> Result<()> {
        let Self(turns, interpreter) = self;
        let result = turns.turn(body);
        if turns.has_spoiled() {
            gradients::forget_latest(interpreter);
        }
        result
    }
}
