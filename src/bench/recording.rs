//! Timings made on a real card and kept in `assets/recordings`, for learners who have none.

use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use super::measure::{Bench, Request};
use super::operation::elements;
use super::operations::OPERATIONS;
use super::results::Measurement;
use super::sweep::Sweep;

const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    version: u32,
    pub card: String,
    pub date: String,
    /// Each ladder at its usual size and at its large one.
    pub ladders: Vec<Measurement>,
    pub sweeps: Vec<Sweep>,
}

impl Recording {
    pub fn built_in() -> Result<&'static Self> {
        static RECORDING: OnceLock<Result<Recording, String>> = OnceLock::new();
        let text = include_str!("../../assets/recordings/gpu.ron");
        let recording = RECORDING.get_or_init(|| Self::parse(text).map_err(|why| why.to_string()));
        recording.as_ref().map_err(|why| anyhow!("the built-in recording is damaged: {why}"))
    }

    fn parse(text: &str) -> Result<Self> {
        let recording: Self = ron::from_str(text)?;
        ensure!(
            recording.version == VERSION,
            "its version is {}, not {VERSION}",
            recording.version
        );
        Ok(recording)
    }

    /// Times every ladder and every sweep. It fails if any result is wrong.
    pub fn make(bench: &Bench) -> Result<Self> {
        let card = bench.card_name().context("a recording needs a GPU; `learn doctor` may help")?;
        let (mut ladders, mut sweeps) = (Vec::new(), Vec::new());
        for operation in OPERATIONS {
            for request in [Request::new(operation, None), Request::large(operation)] {
                let measurement = bench.measure(&request)?;
                measurement.ensure_right()?;
                ladders.push(measurement);
            }
            sweeps.push(Sweep::run(bench, operation)?);
        }
        let date = jiff::Timestamp::now().strftime("%Y-%m-%d").to_string();
        Ok(Self { version: VERSION, card: card.into(), date, ladders, sweeps })
    }

    /// RON, with a line for each row.
    pub fn text(&self) -> Result<String> {
        let layout = ron::ser::PrettyConfig::new().depth_limit(4).indentor("  ").new_line("\n");
        Ok(ron::ser::to_string_pretty(self, layout)? + "\n")
    }

    pub fn title(&self) -> String {
        format!("{}, recorded {}", self.card, self.date)
    }

    pub fn nearest(&self, request: &Request) -> Option<&Measurement> {
        let distance = |recorded: &Measurement| {
            (elements(recorded.size) as f64 / elements(request.size) as f64).ln().abs()
        };
        let alike = self.ladders.iter().filter(|ladder| ladder.operation == request.operation.name);
        alike.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }
}
