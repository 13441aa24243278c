//! `launches`: which kernels some work comes down to, the learner's and the engine's.

use anyhow::Result;

use super::TWICE;
use super::watch::{Watch, watch};
use crate::language::{Call, Function, IntoValue, Library, Value, record};
use crate::tensor::{Device, DeviceChoice, profile};

pub fn register(library: &mut Library) {
    library.function(
        "launches(work)",
        "Calls a function, and lists the kernels that it launched, by name and in order: `.own` has \
         yours, and `.engine` the engine's, with cuBLAS's products. The CPU launches no kernels, so \
         there the function runs on the `sim` device: keep it small.",
        &format!("{TWICE}\nv = ones(4);  launches(|| {{ twice<<<1, 4>>>(v);  v.sum() }})"),
        launches,
    );
}

fn launches(call: &Call) -> Result<Value> {
    let work: Function = call.get(0)?;
    let device = match Device::current() {
        Device::Cpu => Device::open(DeviceChoice::Sim)?,
        other => other,
    };
    // What waits to be fused belongs to the work before this.
    Device::current().synchronize()?;
    let run = || {
        // The result is held until it has been computed.
        let _value = work.call(Vec::new())?;
        Device::current().synchronize()
    };
    let (engine, own) =
        watch(call.interpreter, Watch::default(), || device.scope(|| profile::names(run)))?;
    let own = Vec::from_iter(own.iter().map(|launched| launched.kernel.name().to_owned()));
    Ok(record([("own", own.into_value()), ("engine", engine.into_value())]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::testing::{error, output};

    #[test]
    fn the_engines_launches_are_told_from_the_learners() {
        let count = |work: &str| {
            let list = format!("v = ones(4);  seen = launches(|| {{ {work} }})");
            output(&[TWICE, &list, "print(seen.own, len(seen.engine), v.sum().item())"])
        };
        assert_eq!(
            count("twice<<<1, 4>>>(v);  twice<<<1, 2>>>(v[2:])").trim(),
            r#"["twice", "twice"] 0 12.0"#
        );
        assert_eq!(count("v + 1").trim(), "[] 1 4.0");
    }

    #[test]
    fn a_header_keeps_each_files_helpers_and_macros_to_itself() {
        let first = "#define BY 2\n__device__ int by() { return BY; }\n\
                     __global__ void first(float* a) { a[0] *= by(); }";
        let text = output(&[first, "print(cuda_header(first))"]);
        for part in ["namespace first_file {", "int by()", "#undef BY\nusing first_file::first;"] {
            assert!(text.contains(part), "{text}");
        }
        assert!(error("cuda_header(3)").contains("kernel"));
    }
}
