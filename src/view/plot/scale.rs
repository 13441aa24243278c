//! An axis worked out: its range, where a value falls on it, and its ticks.

use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

use crate::report::Axis;

/// Larger values are drawn as if they were this large, so that differences stay finite.
const LARGEST: f64 = 1e100;

#[derive(Clone, Debug)]
pub struct Scale {
    log: bool,
    /// The ends, as logarithms on a log axis.
    low: f64,
    high: f64,
    categories: Vec<String>,
    whole_numbers: bool,
}

impl Scale {
    /// A scale with the axis's own range, or else one that holds the values with some room.
    pub fn new(axis: &Axis, values: &[f64]) -> Self {
        let mut scale = Self {
            log: axis.log && axis.categories.is_empty(),
            low: -0.5,
            high: axis.categories.len() as f64 - 0.5,
            categories: axis.categories.clone(),
            whole_numbers: axis.range.is_none() && values.iter().all(|value| value.fract() == 0.0),
        };
        let given = axis.range.and_then(|(low, high)| scale.flatten(low).zip(scale.flatten(high)));
        if let Some((low, high)) = given.filter(|&(low, high)| are_apart(low, high)) {
            (scale.low, scale.high) = (low, high);
        } else if axis.categories.is_empty() {
            let flat = values.iter().filter_map(|&value| scale.flatten(value));
            let ends = flat.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
            let (low, high) = ends.unwrap_or((0.0, 1.0));
            let room =
                if are_apart(low, high) { (high - low) * 0.04 } else { low.abs().max(10.0) * 0.1 };
            (scale.low, scale.high) = (low - room, high + room);
        }
        scale
    }

    /// Where a value lies, from 0 at the start of the axis to 1 at its end. `None` if it cannot be
    /// drawn: it is not finite, or not positive on a log axis.
    pub fn share(&self, value: f64) -> Option<f64> {
        Some((self.flatten(value)? - self.low) / (self.high - self.low))
    }

    /// About `count` round values, or every category: each one's share and label.
    pub fn ticks(&self, count: usize) -> Vec<(f64, String)> {
        let ticks: Vec<(f64, String)> = if !self.categories.is_empty() {
            self.categories.iter().enumerate().map(|(at, name)| (at as f64, name.clone())).collect()
        } else {
            let values = if self.log { self.log_ticks(count) } else { self.linear_ticks(count) };
            values.into_iter().map(|value| (value, number(value, 7))).collect()
        };
        let place = |(value, label)| Some((self.share(value)?, label));
        let on_axis = |(share, _): &(f64, String)| (-1e-6..=1.0 + 1e-6).contains(share);
        ticks.into_iter().filter_map(place).filter(on_axis).collect()
    }

    pub fn has_categories(&self) -> bool {
        !self.categories.is_empty()
    }

    fn linear_ticks(&self, count: usize) -> Vec<f64> {
        let mut values = round_values(self.low, self.high, count);
        if self.whole_numbers && self.high - self.low > 2.0 {
            values.retain(|value| (value - value.round()).abs() < 1e-9);
        }
        values
    }

    fn log_ticks(&self, count: usize) -> Vec<f64> {
        let decades = self.high - self.low;
        if decades < 0.8 {
            return round_values(10f64.powf(self.low), 10f64.powf(self.high), count);
        }
        let digits: &[f64] = if decades * 3.0 <= count as f64 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let stride = (decades / count as f64).ceil() as i32;
        let powers =
            (self.low.floor() as i32..=self.high.ceil() as i32).filter(|p| p % stride == 0);
        powers.flat_map(|power| digits.iter().map(move |digit| digit * 10f64.powi(power))).collect()
    }

    fn flatten(&self, value: f64) -> Option<f64> {
        let flat = if self.log { value.log10() } else { value };
        flat.is_finite().then(|| flat.clamp(-LARGEST, LARGEST))
    }
}

fn are_apart(low: f64, high: f64) -> bool {
    high - low > low.abs().max(high.abs()).max(1e-30) * 1e-7
}

fn round_values(low: f64, high: f64, count: usize) -> Vec<f64> {
    if !are_apart(low, high) {
        return Vec::new();
    }
    let mut values = RangedCoordf64::from(low..high).key_points(count.max(2));
    // Rounding error would otherwise label the origin 1e-17.
    values
        .iter_mut()
        .filter(|value| value.abs() < (high - low) * 1e-9)
        .for_each(|zero| *zero = 0.0);
    values
}

/// A number in its shortest form, to at most `digits` significant digits.
pub fn number(value: f64, digits: usize) -> String {
    let is_whole = value.fract() == 0.0 && value.abs() < 1e6;
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    let text = match rounded.abs() {
        0.0 => "0".to_owned(),
        _ if is_whole => value.to_string(),
        0.001..1e6 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    };
    text.replace('-', "−")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis, values: &[f64]) -> Vec<String> {
        Scale::new(&axis, values).ticks(7).into_iter().map(|(_, label)| label).collect()
    }

    #[test]
    fn ticks_are_round() {
        assert_eq!(
            labels(Axis::linear(""), &[-0.2, 0.3]),
            ["−0.2", "−0.1", "0", "0.1", "0.2", "0.3"]
        );
        assert_eq!(labels(Axis::linear(""), &[1.0, 2.0, 3.0, 4.0]), ["1", "2", "3", "4"]);
        assert_eq!(labels(Axis::log(""), &[1e-4, 0.0, 1.0]), ["1e−4", "0.001", "0.01", "0.1", "1"]);
    }

    #[test]
    fn any_values_give_a_usable_scale() {
        let (max, nan) = (f64::MAX, f64::NAN);
        for values in [&[][..], &[nan], &[3.0, 3.0], &[-max, max], &[1e-320, 2e-320], &[max]] {
            for axis in [Axis::linear(""), Axis::log("")] {
                let scale = Scale::new(&axis, values);
                assert!(scale.low < scale.high && scale.ticks(7).len() < 20, "{scale:?}");
            }
        }
    }
}
