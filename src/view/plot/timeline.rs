//! Spans of work along time, one lane a worker.

use anyhow::Result;

use super::canvas::{Canvas, Point, Rect};
use super::frame::{Frame, Key};
use super::palette;
use super::scale::Scale;
use crate::report::{Axis, Mark, Span, Timeline};

/// The distinct names that the spans have, in order of first appearance.
pub fn distinct(timeline: &Timeline, name: fn(&Span) -> &str) -> Vec<&str> {
    let mut names = Vec::new();
    for name in timeline.spans.iter().map(name) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

pub fn time_scale(timeline: &Timeline) -> Scale {
    let times: Vec<f64> = timeline.spans.iter().flat_map(|span| [span.start, span.end]).collect();
    Scale::new(&Axis::default(), &times)
}

pub fn size(timeline: &Timeline) -> Point {
    let lanes = distinct(timeline, |span| &span.lane).len().max(1);
    (920.0, 150.0 + (lanes as f64 * 46.0).min(900.0))
}

pub fn draw(canvas: &Canvas, timeline: &Timeline) -> Result<()> {
    let activities = distinct(timeline, |span| &span.activity);
    let key =
        |(number, name)| Key { name, mark: Mark::Bars, number, colour: palette::series(number) };
    let keys: Vec<Key> = activities.into_iter().enumerate().map(key).collect();
    // An axis counts upwards, and the first lane belongs at the top.
    let lanes =
        distinct(timeline, |span| &span.lane).into_iter().rev().map(str::to_owned).collect();
    let lanes = Axis { categories: lanes, ..Axis::default() };
    let (time, lane) =
        ((time_scale(timeline), &*timeline.time_label), (Scale::new(&lanes, &[]), ""));
    let frame = Frame::new(canvas, &timeline.title, &keys, time, lane)?;
    frame.draw_grid(canvas)?;
    frame.draw_axes(canvas)?;

    let corners = |span: &Span| {
        let lane = lanes.categories.iter().position(|name| *name == span.lane)? as f64;
        let (left, top) = frame.place((frame.x.share(span.start)?, frame.y.share(lane + 0.33)?));
        let (right, bottom) = frame.place((frame.x.share(span.end)?, frame.y.share(lane - 0.33)?));
        // A hairline gap parts a span from the next.
        Some(Rect { left, top, right: right - 1.0, bottom })
    };
    for span in &timeline.spans {
        if let Some((rect, key)) =
            corners(span).zip(keys.iter().find(|key| key.name == span.activity))
        {
            canvas.fill(rect, key.colour)?;
        }
    }
    Ok(())
}
