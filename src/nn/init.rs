//! Starting values for weights.

use std::str::FromStr;

use anyhow::{Result, bail};

use crate::tensor::Tensor;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Init {
    /// PyTorch's default: uniform within ±1/√inputs.
    #[default]
    Uniform,
    /// Glorot and Bengio's, which keeps the spread of signals and gradients through tanh.
    XavierUniform,
    XavierNormal,
    /// He's, which makes up for the half of the signal that ReLU drops.
    KaimingUniform,
    KaimingNormal,
    /// Normal, with this standard deviation.
    Normal(f32),
}

impl FromStr for Init {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name {
            "uniform" => Self::Uniform,
            "xavier" | "glorot" | "xavier_uniform" => Self::XavierUniform,
            "xavier_normal" => Self::XavierNormal,
            "kaiming" | "he" | "kaiming_normal" => Self::KaimingNormal,
            "kaiming_uniform" => Self::KaimingUniform,
            "zeros" => Self::Normal(0.0),
            _ => bail!(
                "there is no initialiser `{name}`: choose uniform, xavier, xavier_normal, kaiming, \
                 kaiming_uniform or zeros, or give a standard deviation"
            ),
        })
    }
}

impl Init {
    /// Values for a weight shaped `[outputs, inputs, ...]`, where any further axes are a window.
    pub fn weight(self, shape: &[usize]) -> Result<Tensor> {
        let window = shape.iter().skip(2).map(|&size| size as f32).product::<f32>();
        let [fan_out, fan_in] =
            [0, 1].map(|axis| shape.get(axis).map_or(1.0, |&n| n as f32) * window);
        let uniform = |limit: f32| Tensor::uniform(shape, -limit, limit);
        let normal = |deviation: f32| Tensor::randn(shape)?.affine(deviation, 0.0);
        match self {
            Self::Uniform => uniform(fan_in.sqrt().recip()),
            Self::XavierUniform => uniform((6.0 / (fan_in + fan_out)).sqrt()),
            Self::XavierNormal => normal((2.0 / (fan_in + fan_out)).sqrt()),
            Self::KaimingUniform => uniform((6.0 / fan_in).sqrt()),
            Self::KaimingNormal => normal((2.0 / fan_in).sqrt()),
            Self::Normal(deviation) => normal(deviation),
        }
    }

    /// Values for the bias that goes with such a weight: small ones by default, else zeros.
    pub fn bias(self, outputs: usize, fan_in: usize) -> Result<Tensor> {
        let limit = if self == Self::Uniform { (fan_in as f32).sqrt().recip() } else { 0.0 };
        Tensor::uniform(&[outputs], -limit, limit)
    }
}
