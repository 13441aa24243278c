//! Boxes joined by arrows, laid out in columns from inputs on the left to results on the right.

use anyhow::Result;

use super::canvas::{Canvas, HEADING, MARGIN, Point, Rect, TITLE};
use super::lettering::Pen;
use super::palette::{self, FAINT_INK, INK};
use crate::report::{Graph, Node};

const NAME: Pen = Pen::new(16.0, INK);
const DETAIL: Pen = Pen::new(13.5, INK);
const LINE: f64 = 20.0;
const WIDEST_BOX: f64 = 240.0;
const GAP: Point = (46.0, 20.0);

/// A place in a column: a node's box, or a waypoint that keeps an arrow clear of the boxes.
struct Slot<'a> {
    node: Option<&'a Node>,
    column: usize,
    inputs: Vec<usize>,
    rect: Rect,
}

/// Each node goes just left of its earliest user, which keeps arrows short.
fn columns_of(graph: &Graph) -> Vec<usize> {
    let mut from_the_right = vec![0; graph.nodes.len()];
    for (index, node) in graph.nodes.iter().enumerate().rev() {
        for &input in node.inputs.iter().filter(|&&input| input < index) {
            from_the_right[input] = from_the_right[input].max(from_the_right[index] + 1);
        }
    }
    let last = from_the_right.iter().copied().max().unwrap_or(0);
    from_the_right.into_iter().map(|distance| last - distance).collect()
}

fn slots(graph: &Graph) -> Vec<Slot<'_>> {
    let mut slots: Vec<Slot> = Vec::new();
    for (node, column) in graph.nodes.iter().zip(columns_of(graph)) {
        let width =
            NAME.width(&node.name).max(DETAIL.widest(&node.details)).clamp(50.0, WIDEST_BOX);
        let size = (width.ceil() + 24.0, (node.details.len() + 1) as f64 * LINE + 14.0);
        slots.push(Slot {
            node: Some(node),
            column,
            inputs: Vec::new(),
            rect: Rect::at((0.0, 0.0), size),
        });
    }
    for (index, node) in graph.nodes.iter().enumerate() {
        for mut from in node.inputs.iter().copied().filter(|&input| input < index) {
            for column in slots[from].column + 1..slots[index].column {
                let rect = Rect::at((0.0, 0.0), (0.0, 0.0));
                slots.push(Slot { node: None, column, inputs: vec![from], rect });
                from = slots.len() - 1;
            }
            slots[index].inputs.push(from);
        }
    }
    slots
}

/// Works from the right: each slot wants to be level with its users, in the order they list it.
fn place_vertically(slots: &mut [Slot], column: usize) {
    let mut wishes: Vec<(f64, usize)> = Vec::new();
    for index in (0..slots.len()).filter(|&index| slots[index].column == column) {
        let level = |user: &Slot| {
            let position = user.inputs.iter().position(|&input| input == index)?;
            Some(user.rect.centre().1 + position as f64)
        };
        let levels: Vec<f64> = slots.iter().filter_map(level).collect();
        wishes.push((levels.iter().sum::<f64>() / levels.len().max(1) as f64, index));
    }
    wishes.sort_by(|a, b| a.0.total_cmp(&b.0));

    let (mut tops, mut floor, mut pushed) = (Vec::new(), f64::NEG_INFINITY, 0.0);
    for &(level, index) in &wishes {
        let height = slots[index].rect.height();
        let top = (level - height / 2.0).max(floor);
        tops.push(top);
        pushed += top + height / 2.0 - level;
        floor = top + height + GAP.1;
    }
    // Making room pushed slots down, so the column moves back up by the average.
    let lift = pushed / wishes.len() as f64;
    for (top, (_, index)) in tops.into_iter().zip(wishes) {
        let rect = &mut slots[index].rect;
        *rect = Rect::at((0.0, (top - lift).round()), (rect.width(), rect.height()));
    }
}

fn layout(graph: &Graph) -> Vec<Slot<'_>> {
    let mut slots = slots(graph);
    let columns = slots.iter().map(|slot| slot.column + 1).max().unwrap_or(0);
    (0..columns).rev().for_each(|column| place_vertically(&mut slots, column));
    let highest = slots.iter().map(|slot| slot.rect.top).fold(f64::INFINITY, f64::min);
    let mut left = MARGIN;
    for column in 0..columns {
        let members = slots.iter().filter(|slot| slot.column == column);
        let width = members.map(|slot| slot.rect.width()).fold(0.0, f64::max);
        for slot in slots.iter_mut().filter(|slot| slot.column == column) {
            slot.rect =
                Rect::at((left, slot.rect.top - highest + HEADING), (width, slot.rect.height()));
        }
        left += width + GAP.0;
    }
    slots
}

pub fn size(graph: &Graph) -> Point {
    let least = (TITLE.width(&graph.title).min(900.0) + MARGIN, HEADING);
    let reach = |far: Point, slot: &Slot| (far.0.max(slot.rect.right), far.1.max(slot.rect.bottom));
    let (right, bottom) = layout(graph).iter().fold(least, reach);
    (right + MARGIN, bottom + MARGIN)
}

pub fn draw(canvas: &Canvas, graph: &Graph) -> Result<()> {
    canvas.title(&graph.title)?;
    let slots = layout(graph);
    for slot in &slots {
        let mut sources: Vec<Point> = slot
            .inputs
            .iter()
            .map(|&input| (slots[input].rect.right, slots[input].rect.centre().1))
            .collect();
        sources.sort_by(|a, b| a.1.total_cmp(&b.1));
        for (position, &from) in sources.iter().enumerate() {
            let share = (position + 1) as f64 / (sources.len() + 1) as f64;
            draw_arrow(
                canvas,
                from,
                (slot.rect.left, slot.rect.top + share * slot.rect.height()),
                slot,
            )?;
        }
        if let Some(node) = slot.node {
            draw_box(canvas, node, slot.rect)?;
        }
    }
    Ok(())
}

fn draw_arrow(canvas: &Canvas, from: Point, to: Point, target: &Slot) -> Result<()> {
    const HEAD: f64 = 8.0;
    let bend = |step: i32| {
        let share = f64::from(step) / 16.0;
        let eased = share * share * (3.0 - 2.0 * share);
        (from.0 + (to.0 - HEAD - from.0) * share, from.1 + (to.1 - from.1) * eased)
    };
    canvas.line(&(0..=16).map(bend).collect::<Vec<_>>(), 1.5, FAINT_INK)?;
    match target.node {
        Some(_) => {
            canvas.polygon(&[to, (to.0 - HEAD, to.1 - 4.0), (to.0 - HEAD, to.1 + 4.0)], FAINT_INK)
        }
        None => canvas.line(&[bend(16), (target.rect.right, to.1)], 1.5, FAINT_INK),
    }
}

/// Inputs are blue and operations grey. Every second detail, a gradient for one, is vermilion.
fn draw_box(canvas: &Canvas, node: &Node, rect: Rect) -> Result<()> {
    let edge = if node.inputs.is_empty() { palette::series(0) } else { FAINT_INK };
    canvas.rounded(rect, 8.0, edge)?;
    canvas.rounded(rect.grown(-1.5), 6.5, palette::tint(edge, 0.08))?;
    let place = |line: usize| (rect.centre().0, rect.top + 7.0 + (line as f64 + 0.5) * LINE);
    canvas.text(&NAME.fit(&node.name, WIDEST_BOX), place(0), NAME.centred())?;
    for (line, detail) in node.details.iter().enumerate() {
        let colour = if line % 2 == 1 { palette::series(3) } else { INK };
        canvas.text(
            &DETAIL.fit(detail, WIDEST_BOX),
            place(line + 1),
            Pen { colour, ..DETAIL }.centred(),
        )?;
    }
    Ok(())
}
