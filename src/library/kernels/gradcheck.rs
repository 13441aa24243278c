//! `gradcheck`: a backward pass against finite differences.

use anyhow::{Result, ensure};

use crate::language::{Call, Function, IntoValue, Library, Value};
use crate::library::finding::CallFinding;
use crate::nn::Model;
use crate::report::{Finding, Report};
use crate::tensor::differences::{self, Mismatch, Verdict};
use crate::tensor::{Tensor, random, with_grad};

/// A tensor whose gradient is checked, and what a message calls it.
pub(super) type Subject = (String, Tensor);

pub fn register(library: &mut Library) {
    library.function(
        "gradcheck(function, inputs...)",
        "Checks the gradient of a function, a model or a `differentiable` against finite \
         differences, and fails with the input and the element that is wrong. It checks the \
         parameters that the function uses, and the inputs that were made with `param`; if none \
         was, all inputs of floats. Of a tensor with more than 256 elements, it checks 256.",
        "squared = differentiable(|x| x * x, |dy, x, y| dy * 2 * x)\ngradcheck(squared, randn(5))",
        gradcheck,
    );
}

fn gradcheck(call: &Call) -> Result<()> {
    let (function, mut inputs): (Function, Vec<Value>) = (call.get(0)?, call.rest(1)?);
    let is_marked = |value: &Value| value.read_lock::<Tensor>().is_some_and(|x| x.requires_grad());
    let only_marked = inputs.iter().any(is_marked);
    let names = function.parameter_names().unwrap_or_default();
    let mut subjects = stand_ins(&mut inputs, &names, |x| !only_marked || x.requires_grad())?;
    let run = || function.call_as::<Tensor>(inputs.clone());

    let position = random::state();
    let reached = with_grad(run)?.parameters();
    random::restore(position);
    let state =
        call.values()[0].read_lock::<Model>().map(|model| model.used_state()).unwrap_or_default();
    let learned = state.into_iter().filter(|(_, tensor)| tensor.requires_grad());
    let named = learned.map(|(name, tensor)| (format!("`{name}`"), tensor));
    let unnamed =
        reached.into_iter().map(|w| (format!("the parameter of shape {:?}", w.shape()), w));
    for (name, parameter) in named.chain(unnamed) {
        if subjects.iter().all(|(_, known)| known.id() != parameter.id()) {
            subjects.push((name, parameter));
        }
    }
    ensure!(
        !subjects.is_empty(),
        "there is no gradient to check\nhelp: give it a tensor of floats, as in gradcheck(f, randn(3, 4))"
    );
    call.show(verify(&run, &subjects)?)
}

/// Puts a fresh parameter in the place of each `wanted` tensor of floats, and lists those.
pub(super) fn stand_ins(
    inputs: &mut [Value],
    names: &[String],
    wanted: impl Fn(&Tensor) -> bool,
) -> Result<Vec<Subject>> {
    let mut subjects = Vec::new();
    for (index, input) in inputs.iter_mut().enumerate() {
        let tensor = input.clone().try_cast::<Tensor>();
        if let Some(tensor) = tensor.filter(|x| x.dtype().is_float() && wanted(x)) {
            let name = names.get(index).map(|name| format!(" (`{name}`)")).unwrap_or_default();
            let parameter = tensor.detach().param()?;
            *input = parameter.clone().into_value();
            subjects.push((format!("input {}{name}", index + 1), parameter));
        }
    }
    Ok(subjects)
}

/// Fails at the first subject whose gradient is wrong. Otherwise says how much was checked.
pub(super) fn verify(run: &dyn Fn() -> Result<Tensor>, subjects: &[Subject]) -> Result<Report> {
    let parameters: Vec<Tensor> = subjects.iter().map(|(_, tensor)| tensor.clone()).collect();
    let mut total = 0;
    for (Verdict { checked, mismatches }, (input, _)) in
        differences::check(run, &parameters)?.into_iter().zip(subjects)
    {
        let (wrong, factor) = (mismatches.len(), common_factor(&mismatches));
        if let Some(Mismatch { element, given, measured }) = mismatches.into_iter().next() {
            let input = input.clone();
            let finding = CallFinding::WrongGradient {
                input,
                element,
                given,
                measured,
                wrong,
                checked,
                factor,
            };
            return Err(finding.error());
        }
        total += checked;
    }
    let all: usize = parameters.iter().map(Tensor::numel).sum();
    ensure!(total > 0, "no slope could be measured at these inputs\nhelp: try others");
    Ok(Report::Note(format!(
        "the gradient agrees with finite differences: {total} of {all} elements checked"
    )))
}

fn common_factor(mismatches: &[Mismatch]) -> Option<f64> {
    let ratio = |mismatch: &Mismatch| Some(mismatch.given? / mismatch.measured);
    let ratios: Vec<f64> = mismatches.iter().map(ratio).collect::<Option<_>>()?;
    let mean = ratios.iter().sum::<f64>() / ratios.len() as f64;
    let is_shared = ratios.iter().all(|ratio| (ratio / mean - 1.0).abs() < 0.05);
    (ratios.len() > 1 && is_shared).then_some(mean)
}
