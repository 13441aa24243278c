//! `learn bench train`: the time of one training step of each reference model.
//!
//! The models are built from the ordinary layers and timed in the ordinary `train`, on the work
//! that `peers/torch_steps.py` gives PyTorch: random data, dense Adam, batch gathering included.

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::timer::Timing;
use crate::data::{Column, Split};
use crate::nn::layers::{Linear, Plain, Sequential};
use crate::nn::sequence::reference;
use crate::nn::vision::{Conv2d, ConvOptions, Pair, Pool2d};
use crate::nn::{self, Init, Model, Plan};
use crate::report::{Report, Sink, Table};
use crate::tensor::vision::Pooling;
use crate::tensor::{Device, Tensor};

const ROWS: usize = 10_000;

/// As in the peer, the first stretch of steps warms up, and the median of the rest counts.
const STRETCHES: usize = 6;

struct Reference {
    name: &'static str,
    batch: usize,
    make: fn() -> Result<(Model, Split)>,
}

const REFERENCES: &[Reference] = &[
    Reference { name: "mlp", batch: 100, make: mlp },
    Reference { name: "autoencoder", batch: 100, make: autoencoder },
    Reference { name: "cnn", batch: 100, make: cnn },
    Reference { name: "textcnn", batch: 50, make: reference::textcnn },
    Reference { name: "seq2seq", batch: 64, make: reference::seq2seq },
];

#[derive(Serialize)]
struct Line {
    model: &'static str,
    device: &'static str,
    step_us: f64,
}

/// Times these models, or all of them if none is named. With `json`, shows a line for each.
pub fn run(names: &[String], json: bool, sink: &dyn Sink) -> Result<()> {
    let device = Device::current().name();
    ensure!(device != "sim", "the simulator counts and never times: use --device cpu or gpu");
    let mut chosen = names.iter().map(|name| find(name)).collect::<Result<Vec<_>>>()?;
    if chosen.is_empty() {
        chosen.extend(REFERENCES);
    }
    let mut table = Table::new(format!("One training step on {device}"))
        .left("model")
        .right("batch")
        .right("µs");
    for reference in chosen {
        let step_us = (reference.step_seconds(sink)? * 1e7).round() / 10.0;
        if json {
            sink.show(Report::Text(serde_json::to_string(&Line {
                model: reference.name,
                device,
                step_us,
            })?))?;
        }
        table.row([reference.name.into(), reference.batch.to_string(), format!("{step_us:.1}")]);
    }
    if json { Ok(()) } else { sink.show(Report::Table(table)) }
}

fn find(name: &str) -> Result<&'static Reference> {
    let names: Vec<&str> = REFERENCES.iter().map(|reference| reference.name).collect();
    let found = REFERENCES.iter().find(|reference| reference.name == name);
    found.with_context(|| {
        format!("there is no reference model `{name}`: choose from {}", names.join(", "))
    })
}

impl Reference {
    fn step_seconds(&self, sink: &dyn Sink) -> Result<f64> {
        let steps = if Device::current().is_gpu() { 100 } else { 10 };
        let plan = Plan {
            name: self.name.into(),
            epochs: STRETCHES,
            batch: self.batch,
            batches: Some(steps),
            ..Plan::default()
        };
        let (model, data) = (self.make)()?;
        let run = nn::train(&model, &data, &plan, sink)?;
        let seconds = run.epochs[1..].iter().map(|epoch| epoch.seconds / steps as f64);
        Ok(Timing::of(seconds.collect()).context("no step was timed")?.median)
    }
}

fn numbers(shape: &[usize]) -> Result<Column> {
    Ok(Column::floats(shape, Tensor::rand(&[&[ROWS], shape].concat())?.to_vec()?))
}

fn ids(count: i64, shape: &[usize]) -> Result<Column> {
    Ok(Column::floats(shape, Tensor::randint(0, count, &[&[ROWS], shape].concat())?.to_vec()?))
}

fn linear(inputs: usize, outputs: usize) -> Result<Model> {
    Ok(Model::new(Linear::new(inputs, outputs, true, Init::default())?))
}

fn relu() -> Model {
    Model::new(Plain::Relu)
}

fn sequential(layers: Vec<Model>, columns: Vec<Column>) -> Result<(Model, Split)> {
    Ok((Model::new(Sequential(layers)), Split::new(columns)?))
}

fn mlp() -> Result<(Model, Split)> {
    let layers = vec![linear(784, 1024)?, relu(), linear(1024, 1024)?, relu(), linear(1024, 10)?];
    sequential(layers, vec![numbers(&[784])?, ids(10, &[])?])
}

fn autoencoder() -> Result<(Model, Split)> {
    sequential(vec![linear(784, 100)?, relu(), linear(100, 784)?], vec![numbers(&[784])?])
}

fn cnn() -> Result<(Model, Split)> {
    let padded = ConvOptions { padding: Some(Pair::Same(1)), ..ConvOptions::default() };
    let conv =
        |inputs| Conv2d::new(inputs, 32, Pair::Same(3), padded, Init::default()).map(Model::new);
    let mut layers = Vec::new();
    for channels in [3, 32, 32] {
        let pool = Pool2d {
            pooling: Pooling::Max,
            kernel: Pair::Same(2),
            options: ConvOptions::default(),
        };
        layers.extend([conv(channels)?, relu(), conv(32)?, relu(), Model::new(pool)]);
    }
    layers.extend([Model::new(Plain::Flatten), linear(512, 512)?, relu()]);
    layers.extend([Model::new(Plain::Dropout(0.5)), linear(512, 10)?]);
    let pictures = Column { channels_last: true, ..numbers(&[32, 32, 3])? };
    sequential(layers, vec![pictures, ids(10, &[])?])
}
