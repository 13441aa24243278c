//! Faults, with a worker over the simulator: once with shared memory, and once with its own.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::{Result, anyhow};

use super::{Finished, OwnKernel, OwnLaunch};
use crate::cuda::{Arg, LaunchShape};
use crate::report::SourceText;
use crate::tensor::gpu::launcher::LARGE_BYTES;
use crate::tensor::gpu::tests::as_turns;
use crate::tensor::gpu::worker::{Fault, Supervisor};
use crate::tensor::gpu::{Accelerator, Definition, Replayer};
use crate::tensor::{Device, Tensor};

macro_rules! with_each_memory {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            #[test]
            fn shared() -> anyhow::Result<()> {
                super::Rig::run(true, super::$name)
            }

            #[test]
            fn resident() -> anyhow::Result<()> {
                super::Rig::run(false, super::$name)
            }
        }
    )+};
}

with_each_memory!(
    a_failed_launch_changes_nothing_and_the_next_one_works,
    a_launch_tells_what_it_changed,
    launches_in_a_step_are_part_of_its_graph,
    a_fault_in_training_goes_back_to_the_stated_step,
    a_fault_in_a_repeated_step_is_found_too,
    a_step_that_keeps_a_tensor_waits_for_its_launches,
    a_first_launch_may_come_in_the_middle_of_a_run,
    a_fault_in_a_scripts_loop_undoes_only_its_launch,
);

/// Adds to two elements, and then fails if the first has reached `limit`.
const BUMP: &str = r#"extern "C" __global__ void bump(float* a, float by, float limit) {
    a[threadIdx.x] += by;
    if (threadIdx.x == 0) assert(a[0] < limit);
}"#;

struct Rig {
    gpu: Rc<Accelerator>,
    shares_memory: bool,
    kernel: RefCell<Option<Rc<OwnKernel>>>,
}

impl Rig {
    fn run(shares_memory: bool, body: fn(&Self) -> Result<()>) -> Result<()> {
        let gpu = Accelerator::supervised(Supervisor::simulated(shares_memory), None);
        let rig = Self { gpu: gpu.clone(), shares_memory, kernel: RefCell::new(None) };
        Device::Cuda(gpu).scope(|| body(&rig))
    }

    /// Launches `bump` as a script would. A listed launch's error is what was kept, and what it saw.
    fn bump(&self, a: &Tensor, by: f32, limit: f32) -> Result<Result<Finished, Fault>> {
        if self.kernel.borrow().is_none() {
            let definition = Definition::new(&SourceText::new("bump.cu", BUMP), "bump");
            self.kernel.replace(Some(Rc::new(self.gpu.load_own(&definition)?)));
        }
        let kernel = self.kernel.borrow().clone().unwrap();
        let mut span = a.span(&self.gpu, true)?;
        span.inspect = (a.numel() < 100).then_some(4);
        let args = &|at: &[u64]| vec![Arg::Pointer(at[0]), Arg::F32(by), Arg::F32(limit)];
        let shape = LaunchShape::covering(2, 2);
        let launch = OwnLaunch { kernel: &kernel, shape, spans: vec![span], args };
        if !self.gpu.lists_own_launches() {
            return self.gpu.launch_guarded(&launch, None);
        }
        let explain = |_: &Fault, kept: &str, seen: Option<Vec<Vec<u8>>>| {
            let first = seen.map(|seen| bytemuck::pod_read_unaligned::<f32>(&seen[0][..4]));
            anyhow!("{kept}; saw {first:?}")
        };
        self.gpu.list_own(&launch, Box::new(explain)).map(|()| Ok(Finished::default()))
    }

    /// A step with enough commands for a graph: it adds 1 to `total` and 2 to `other`.
    fn step(&self, total: &Tensor, other: &Tensor, limit: f32) -> Result<()> {
        other.assign(&other.affine(1.0, 2.0)?.neg()?.neg()?)?;
        self.bump(total, 1.0, limit)??;
        Ok(())
    }
}

fn start(tensor: &Tensor) -> Result<Vec<f32>> {
    tensor.narrow(0, 0, 2)?.to_vec()
}

fn a_failed_launch_changes_nothing_and_the_next_one_works(rig: &Rig) -> Result<()> {
    let large = Tensor::from_vec(vec![1.0; LARGE_BYTES / 4], &[LARGE_BYTES / 4])?;
    let small = Tensor::ones(&[5])?;
    for a in [small.clone(), small.narrow(0, 2, 3)?, large] {
        rig.bump(&a, 1.0, 9.0)??;
        // This has only been ordered when the next launch is.
        let earlier = Tensor::ones(&[2])?.affine(3.0, 0.0)?;
        assert!(rig.bump(&a, 50.0, 9.0)?.is_err());
        assert_eq!((start(&a)?, earlier.to_vec()?), (vec![2.0; 2], vec![3.0; 2]));
        rig.bump(&a, 1.0, 9.0)??;
        assert_eq!(start(&a)?, [3.0; 2]);
    }
    assert_eq!(small.to_vec()?, [3.0, 3.0, 3.0, 3.0, 1.0]);
    Ok(())
}

fn a_launch_tells_what_it_changed(rig: &Rig) -> Result<()> {
    let a = Tensor::from_vec([1.0, 2.0, f32::from_bits(u32::MAX)], &[3])?;
    let effect = |a: &Tensor, by| {
        let effect = rig.bump(a, by, 9.0)??.effects[0];
        anyhow::Ok((effect.is_changed, effect.has_poison))
    };
    assert_eq!(effect(&a, 0.0)?, (false, true));
    assert_eq!(effect(&a.narrow(0, 0, 2)?, 1.0)?, (true, false));
    Ok(())
}

fn launches_in_a_step_are_part_of_its_graph(rig: &Rig) -> Result<()> {
    let (total, other) = (Tensor::zeros(&[2])?, Tensor::zeros(&[2])?);
    let mut replayer = Replayer::<()>::new(rig.gpu.clone());
    (0..10).try_for_each(|_| replayer.run(|| rig.step(&total, &other, 99.0)))?;
    replayer.verify()?;
    assert_eq!((total.to_vec()?, other.to_vec()?), (vec![10.0; 2], vec![20.0; 2]));
    assert_eq!((replayer.graphs.counts.lists, replayer.graphs.counts.replays), (9, 8));
    Ok(())
}

fn a_fault_in_training_goes_back_to_the_stated_step(rig: &Rig) -> Result<()> {
    let large = Tensor::from_vec(vec![0.0; LARGE_BYTES / 4], &[LARGE_BYTES / 4])?;
    let (total, other) = (Tensor::zeros(&[2])?, large.narrow(0, 0, 2)?);
    let on_host = Device::Cpu.scope(|| Tensor::ones(&[2]))?;
    let mut replayer = Replayer::<()>::new(rig.gpu.clone());
    for _ in 0..2 {
        (0..3).try_for_each(|_| replayer.run(|| rig.step(&total, &other, 11.0)))?;
        replayer.verify()?;
    }
    let steps = (7..=14).try_for_each(|number| {
        replayer.run(|| {
            // Its only copy is then on its way to a worker that has ended.
            if number == 13 {
                on_host.address(&rig.gpu)?;
            }
            rig.step(&total, &other, 11.0)
        })
    });
    let message = replayer.settle().and(steps).unwrap_err().to_string();
    let saw = if rig.shares_memory { "Some(10.0)" } else { "None" };
    assert!(message.ends_with(&format!("after step 6; saw {saw}")), "{message}");
    drop(replayer);
    assert_eq!(
        [total.to_vec()?, other.to_vec()?, on_host.to_vec()?],
        [[6.0; 2], [12.0; 2], [1.0; 2]]
    );
    rig.step(&total, &other, 11.0)?;
    assert_eq!(total.to_vec()?, [7.0; 2]);
    Ok(())
}

fn a_fault_in_a_repeated_step_is_found_too(rig: &Rig) -> Result<()> {
    let (total, other, mut calls) = (Tensor::zeros(&[2])?, Tensor::zeros(&[2])?, 0);
    let mut replayer = Replayer::new(rig.gpu.clone());
    let mut stretch = || {
        for _ in 0..10 {
            replayer.repeat(&(), false, || {
                calls += 1;
                rig.step(&total, &other, 28.0)
            })?;
        }
        replayer.verify()
    };
    stretch().and_then(|()| stretch())?;
    let message = stretch().unwrap_err().to_string();
    let saw = if rig.shares_memory { "Some(27.0)" } else { "None" };
    assert!(message.ends_with(&format!("after step 20; saw {saw}")), "{message}");
    // Four calls make the list known, and one for each later journal.
    assert_eq!((total.to_vec()?, other.to_vec()?, calls), (vec![20.0; 2], vec![40.0; 2], 6));
    Ok(())
}

fn a_step_that_keeps_a_tensor_waits_for_its_launches(rig: &Rig) -> Result<()> {
    let (total, mut latest) = (Tensor::zeros(&[2])?, Tensor::zeros(&[2])?);
    let mut replayer = Replayer::<()>::new(rig.gpu.clone());
    let steps = (0..9).try_for_each(|_| {
        replayer.run(|| {
            rig.bump(&total, 1.0, 6.0)??;
            latest = latest.add(&total)?;
            Ok(())
        })
    });
    assert!(replayer.settle().and(steps).unwrap_err().is::<Fault>());
    assert_eq!((total.to_vec()?, latest.to_vec()?), (vec![5.0; 2], vec![15.0; 2]));
    Ok(())
}

fn a_first_launch_may_come_in_the_middle_of_a_run(rig: &Rig) -> Result<()> {
    let (total, mut replayer) = (Tensor::zeros(&[2])?, Replayer::<()>::new(rig.gpu.clone()));
    for number in 0..12 {
        replayer.run(|| {
            let next = total.affine(1.0, 1.0)?.neg()?.neg()?.neg()?.neg()?;
            if number == 5 || number == 9 {
                rig.bump(&next, 100.0, 999.0)??;
            }
            total.assign(&next)
        })?;
    }
    replayer.verify()?;
    assert_eq!(total.to_vec()?, [212.0; 2]);
    Ok(())
}

fn a_fault_in_a_scripts_loop_undoes_only_its_launch(rig: &Rig) -> Result<()> {
    let (mut totals, mut faults) = (vec![Tensor::zeros(&[2])?], Vec::new());
    as_turns(14, |number| {
        totals.push(totals[number].affine(1.0, 1.0)?.neg()?.neg()?);
        if number >= 8 && rig.bump(&totals[number + 1], 100.0, 350.0)?.is_err() {
            faults.push(number);
        }
        Ok(())
    })?;
    assert_eq!(faults, [11, 12, 13]);
    assert_eq!((totals[8].to_vec()?, totals[14].to_vec()?), (vec![8.0; 2], vec![314.0; 2]));
    // The turns before the first launch were listed, and none after it.
    assert_eq!(rig.gpu.turn_counts().lists, 8);
    Ok(())
}
