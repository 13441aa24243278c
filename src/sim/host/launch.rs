//! `kernel<<<...>>>(...)` in host code.

use super::cuda::INVALID_VALUE;
use super::streams::DEFAULT_STREAM;
use super::{Host, Run, Stop, failed};
use crate::cuda::LaunchShape;
use crate::report::{Diagnostic, Kind};
use crate::sim::bytecode::{Kernel, Launch, Operand, ParameterKind};
use crate::sim::device::{Argument, Job};
use crate::sim::explain::Point;
use crate::sim::limits;
use crate::sim::machine::LaunchOptions;
use crate::sim::memory::{ObjectId, Space};

/// About how many instructions the least of launches is worth.
const LAUNCH_STEPS: u64 = 20_000;

impl Host<'_> {
    pub(super) fn launch(&mut self, launch: &Launch) -> Run {
        self.budget.charge(LAUNCH_STEPS);
        let (program, site) = (self.program, self.site());
        let function = self.callee(launch.kernel)?;
        let Some(kernel) = program.kernels().iter().find(|kernel| kernel.function == function)
        else {
            let deed = "launched a function that is not `__global__`";
            return Err(self.stop(self.scene().error(Kind::InvalidLaunch, deed, "")));
        };
        let shape = LaunchShape {
            grid: self.sides(launch.grid)?,
            block: self.sides(launch.block)?,
            shared_bytes: self.bits(launch.shared_bytes)?.try_into().unwrap_or(u32::MAX),
        };
        let stream = self.bits(launch.stream)?;
        let args = &self.arguments(kernel, &launch.args)?;
        self.files.flush().map_err(failed)?;

        self.cuda.streams.queue(stream);
        let mut watched: Vec<ObjectId> =
            self.cuda.streams.alongside(stream).map(|work| work.footprint.object).collect();
        watched.sort_unstable();
        watched.dedup();
        let step_limit = Some(limits::BLOCK_STEPS).filter(|_| self.budget.is_limited);
        let options = LaunchOptions { step_limit, ..LaunchOptions::default() };
        let (globals, memory, watched) = (&self.globals, &self.memory, watched.as_slice());
        let job = Job { program, kernel, globals, memory, shape, args, options, watched };
        let allowed = self
            .cuda
            .shared_limits
            .get(&function)
            .map_or(0, |bytes| bytes + program.shared_bytes(kernel));
        if let Err(refusal) = job.check_shape(allowed.max(limits::SHARED_BYTES)) {
            self.cuda.last_error = self.refuse_call(refusal.at(program, site, ""), INVALID_VALUE);
            return Ok(());
        }
        let (outcome, draft) = job.run().map_err(failed)?;
        let footprints = draft.footprints(|id| {
            let space = memory.objects.get(id).map(|object| object.space);
            space.is_some_and(|space| stream != DEFAULT_STREAM || space != Space::Device)
        });
        draft.commit(&mut self.memory);

        if !outcome.output.is_empty() {
            self.budget.charge(outcome.output.len() as u64 * super::stdio::STEPS_PER_BYTE);
            self.cuda.output.extend(outcome.output.bytes());
            self.cuda.printed_at = site;
        }
        if self.cuda.output.len() > limits::OUTPUT_BYTES {
            self.show_device_output()?;
        }
        // A race between streams comes first: it explains a kernel that found its input unset.
        for footprint in footprints {
            self.leave_footprint(stream, footprint)?;
        }
        let has_failed = outcome.diagnostics.iter().any(Diagnostic::is_error);
        for diagnostic in outcome.diagnostics {
            let note = format!("in the launch of `{}` on line {}", kernel.name, program.line(site));
            let mut diagnostic = diagnostic;
            let before_help =
                diagnostic.notes.iter().take_while(|note| !note.starts_with("help: ")).count();
            diagnostic.notes.insert(before_help, note);
            self.report(diagnostic);
        }
        if has_failed { Err(Stop::Reported.into()) } else { Ok(()) }
    }

    fn sides(&mut self, [x, y, z]: [Operand; 3]) -> Run<[u32; 3]> {
        Ok([self.bits(x)? as u32, self.bits(y)? as u32, self.bits(z)? as u32])
    }

    fn arguments(&mut self, kernel: &Kernel, operands: &[Operand]) -> Run<Vec<Argument>> {
        let mut args = Vec::new();
        for (parameter, &operand) in kernel.parameters.iter().zip(operands) {
            let bits = self.bits(operand)?;
            let is_device_variable = self
                .symbol(bits)
                .is_some_and(|id| !self.memory.objects[id].space.is_open_to_host());
            args.push(match parameter.kind {
                ParameterKind::Struct { .. } => {
                    Argument::Struct(self.read_as_is(bits, parameter.size.into())?)
                }
                ParameterKind::Pointer { .. } if is_device_variable => {
                    let name = self.subject(bits, 1, self.site()).quoted();
                    let deed = format!(
                        "passed {name} as `{}`, but it does not have a device variable's address",
                        parameter.name
                    );
                    let help =
                        "name the variable in the kernel itself, or use `cudaGetSymbolAddress`";
                    return Err(
                        self.stop(self.scene().error(Kind::InvalidPointer, &deed, "").help(help))
                    );
                }
                _ => Argument::Value(bits),
            });
        }
        Ok(args)
    }
}
