//! What `:time OPERATION` shows: this machine's figures and, if it has no GPU, recorded ones.

use anyhow::Result;

use super::measure::{Bench, Cpu, Request};
use super::recording::Recording;
use super::results::{Measurement, Row};
use super::tables;
use crate::report::Table;

pub struct Comparison {
    pub request: Request,
    /// `None` if all that was asked for needs a GPU, and there is none.
    pub live: Option<Measurement>,
    /// The nearest recorded size, which may not be the one asked for.
    pub recorded: Option<(&'static Recording, &'static Measurement)>,
}

impl Comparison {
    pub fn run(bench: &Bench, request: Request) -> Result<Self> {
        let has_gpu = bench.card_name().is_some();
        let live = (has_gpu || request.cpu != Cpu::None).then(|| bench.measure(&request));
        let live = live.transpose()?;
        // A card with a time limit may have been given a smaller size.
        let request =
            Request { size: live.as_ref().map_or(request.size, |live| live.size), ..request };
        let recording = (!has_gpu).then(Recording::built_in).transpose()?;
        let recorded = recording.and_then(|all| Some((all, all.nearest(&request)?)));
        Ok(Self { request, live, recorded })
    }

    /// The recording's GPU rows that were asked for.
    pub fn recorded_rows(&self) -> Vec<&'static Row> {
        let asked = |row: &&Row| self.request.rungs.iter().any(|rung| rung.name == row.name);
        self.recorded.iter().flat_map(|(_, recorded)| &recorded.rows).filter(asked).collect()
    }

    /// The recording as a live run with no CPU rows would look: no copies, and speed-ups over the
    /// first rung.
    fn without_cpu(&self, recorded: &Measurement) -> Measurement {
        let alone = |row: &Row| Row { with_copies: None, ..row.clone() };
        let rows = self.recorded_rows().into_iter().map(alone).collect();
        Measurement { rows, ..recorded.clone() }
    }

    pub fn tables(&self) -> Vec<Table> {
        let Request { operation, size, .. } = self.request;
        let mut tables = Vec::new();
        if let Some(live) = &self.live {
            let place = live.card.as_ref().map_or("this machine's CPU", |card| &card.name);
            let title = format!("{}: on {place}", operation.describe(size));
            let rows: Vec<&Row> = live.rows.iter().collect();
            let mut table = tables::table(title, operation, live, &rows);
            table.notes.extend(live.remarks.iter().cloned());
            tables.push(table);
        }
        if let Some((recording, recorded)) = self.recorded {
            let (card, date) = (&recording.card, &recording.date);
            let title =
                format!("Recording: {card}, {date} ({})", operation.describe(recorded.size));
            let mut table = match self.request.cpu {
                Cpu::None => {
                    let alone = self.without_cpu(recorded);
                    tables::table(title, operation, &alone, &alone.rows.iter().collect::<Vec<_>>())
                }
                _ => tables::table(title, operation, recorded, &self.recorded_rows()),
            };
            if recorded.size != size {
                table.note("This is the recorded size nearest to the one that you asked for.");
            }
            tables.push(table);
        }
        tables
    }
}
