//! Turning what an instruction did wrong into a finding. Races are in `race_cause`.

use super::access::Place;
use super::execute::Executor;
use super::findings::Key;
use super::lanes::{Mask, first, select};
use super::races::Use;
use super::{Argument, Halt};
use crate::report::Kind;
use crate::sim::analysis;
use crate::sim::bytecode::address::{self, Region};
use crate::sim::bytecode::{Instr, Operand, ParameterKind, Storage};
use crate::sim::finding::{Attempt, BadAccess, Fault, Mistake, Scene, Stopped, Subject, names};
use crate::sim::program::Site;
use crate::sim::provenance::{self, Provenance};

impl<'a> Executor<'_, 'a> {
    pub fn scene(&self, lane: usize) -> Scene<'a> {
        let job = self.worker.job;
        job.scene(job.thread(self.block.number, self.warp.number, lane), self.site, &self.path)
    }

    /// Blames some lanes. The mistake is only worked out the first time, for the first of them.
    pub fn report<M: Mistake>(
        &mut self,
        key: Key,
        lanes: Mask,
        address: u64,
        mistake: impl FnOnce(&Self, usize) -> M,
    ) {
        if lanes == 0 {
            return;
        }
        if !self.worker.findings.contains(key) {
            let lane = first(lanes);
            let diagnostic = self.scene(lane).explain(mistake(self, lane));
            let object = if address == 0 { 0 } else { address::base(address) };
            self.worker.findings.add(key, diagnostic, object);
        }
        self.worker.findings.blame(key, self.block.number, self.warp.number, lanes);
    }

    #[cold]
    pub fn stop(&mut self, mistake: impl Mistake) -> Halt {
        let scene = self.scene(first(self.path.mask));
        self.worker.stop(&scene, mistake)
    }

    /// What to call the memory at an address, which the instruction at `site` accessed.
    pub fn subject(&self, address: u64, size: usize, site: Site) -> Subject {
        let job = self.worker.job;
        let global = job.program.module().globals.get(address::object(address));
        match (address::region(address), global) {
            (Region::Local, _) => {
                let slot = self.path.frame.find_slot(address);
                let unknown = Subject { element_size: size as u64, ..Subject::default() };
                return slot.map_or(unknown, |(variable, _)| Subject::of_variable(variable));
            }
            (Region::Global, Some(global)) => {
                let mut subject = Subject::of_variable(&global.variable);
                subject.is_dynamic = global.storage == Storage::DynamicShared;
                subject.is_shared = subject.is_dynamic || global.storage == Storage::Shared;
                if subject.is_dynamic {
                    subject.bytes = job.shape.shared_bytes.into();
                }
                return subject;
            }
            _ => {}
        }
        let used = names::accessed(job.program.text(job.program.span(site)));
        let mut subject = match job.globals.object(address).and_then(|id| self.object(id)) {
            Some(object) => Subject::of_object(job.program, object, site, size as u64),
            None => {
                Subject { name: used.to_owned(), element_size: size as u64, ..Subject::default() }
            }
        };
        let parameters = job.kernel.parameters.iter().zip(job.args).filter_map(|pair| match pair {
            (parameter, &Argument::Value(start))
                if address::base(start) == address::base(address) =>
            {
                let ParameterKind::Pointer { element, .. } = &parameter.kind else { return None };
                Some((&parameter.name, element, start))
            }
            _ => None,
        });
        let best =
            parameters.max_by_key(|&(name, _, start)| (name == used, start <= address, start));
        if let Some((name, element, start)) = best {
            subject.name.clone_from(name);
            subject.start = address::offset(start);
            if element.name != "void" {
                subject.element_size = element.size.max(1).into();
            }
        }
        subject.length_name = self.parameter_equal_to(subject.elements()).unwrap_or_default();
        subject
    }

    /// The name of the kernel's integer parameter that has this value, if only one has.
    fn parameter_equal_to(&self, wanted: u64) -> Option<String> {
        let job = self.worker.job;
        let mut equal = job.kernel.parameters.iter().zip(job.args).filter(|(parameter, arg)| {
            matches!(parameter.kind, ParameterKind::Scalar(ty) if !ty.is_float())
                && matches!(arg, Argument::Value(value) if *value == wanted)
        });
        let (parameter, _) = equal.next()?;
        equal.next().is_none().then(|| parameter.name.clone())
    }

    pub fn provenance(&self, place: &Place, lane: usize) -> Provenance {
        let (code, pc) = (&self.path.frame.routine.function.code, self.path.pc as usize);
        let (value_of, special) = (|it| self.value(it)[lane], |it| self.special(it)[lane]);
        provenance::trace(code, pc, place.operand, &value_of, &special)
    }

    fn attempt(&self, lane: usize, place: &Place, size: usize, usage: Use) -> Attempt {
        let (routine, pc) = (self.path.frame.routine, self.path.pc);
        let function = routine.function;
        let is_own = routine.layout.sites[pc as usize] != Site::NONE;
        let subscript =
            analysis::subscript(function, pc, place.operand, |operand| self.value(operand)[lane]);
        let subscript = subscript.filter(|_| is_own);
        // `a[i] *= 2` reads first, but it is the write that does the harm.
        let mut next = function.code.iter().zip(&routine.layout.sites).skip(pc as usize).take(16);
        let is_update = next.any(|(instr, &site)| {
            matches!(instr, Instr::Store { .. }) && is_own && site == self.site
        });
        let kind = if is_update { Use::Write } else { usage }.kind();
        Attempt { kind, address: place.addresses[lane], bytes: size as u64, subscript }
    }

    #[cold]
    pub fn report_fault(
        &mut self,
        lanes: Mask,
        place: &Place,
        size: usize,
        usage: Use,
        fault: &Fault,
    ) {
        let address = place.addresses[first(lanes)];
        self.report(Key::error(fault.kind(), self.site), lanes, address, |this, lane| {
            fault.clone().of(this.attempt(lane, place, size, usage))
        });
    }

    /// Reports lanes that found their object, but not a proper place in it.
    #[cold]
    pub fn report_outside(
        &mut self,
        lanes: Mask,
        place: &Place,
        size: usize,
        usage: Use,
        fault: fn(Subject) -> Fault,
    ) {
        let key = Key::error(fault(Subject::default()).kind(), self.site);
        self.report(key, lanes, place.addresses[first(lanes)], |this, lane| {
            let attempt = this.attempt(lane, place, size, usage);
            let overflow = this.provenance(place, lane).overflow;
            let overflow = overflow.map(|it| (it, this.path.frame.site(it.pc as u32)));
            fault(this.subject(attempt.address, size, this.site)).of(attempt).after(overflow)
        });
    }

    pub fn check_subscript(&mut self, index: Operand, bound: u32) {
        let indices = self.value(index);
        let outside = self.path.mask & select(&indices, |index| index >= bound.into());
        self.report(Key::error(Kind::OutOfBounds, self.site), outside, 0, |_, lane| {
            BadAccess::OutsideRow { index: indices[lane] as i64, length: bound }
        });
    }

    pub fn check_atomic_target(&mut self, place: &Place) {
        let address = place.addresses[first(self.path.mask)];
        if address::region(address) != Region::Local {
            return;
        }
        let key = Key::error(Kind::InvalidPointer, self.site);
        self.report(key, self.path.mask, address, |this, _| BadAccess::LocalAtomic {
            array: this.subject(address, 1, this.site),
        });
    }

    pub fn check_divisor(&mut self, divisor: Operand) {
        let zeros = self.path.mask
            & !self.unset(divisor).lanes
            & select(&self.value(divisor), |value| value == 0);
        self.report(Key::warning(None, self.site), zeros, 0, |_, _| Stopped::DivisionByZero);
    }
}
