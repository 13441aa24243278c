//! `__syncwarp`, shuffles and votes: the lanes in a mask wait for each other, then swap values.

use super::block::BlockState;
use super::findings::Key;
use super::lanes::{Lanes, Mask, Unset, WARP, blend, each, first, groups, select};
use super::observers::Event;
use super::warp::{Path, State, Warp};
use super::worker::Worker;
use crate::report::Kind;
use crate::sim::arithmetic;
use crate::sim::bytecode::{Instr, Operand, WarpOp};
use crate::sim::finding::Divergence;
use crate::sim::memory::OriginKind;

/// The operands of the lanes that meet. They may have come to different instructions.
struct Meeting {
    op: WarpOp,
    present: Mask,
    masks: Lanes,
    values: Lanes,
    unset: Unset,
    sources: Lanes,
    widths: Lanes,
}

fn op_of(path: &Path) -> Option<WarpOp> {
    if let Instr::Warp { op, .. } = *path.instr() { Some(op) } else { None }
}

fn gather(warp: &Warp, path: &Path, operand: Operand, into: &mut Lanes) {
    let values = match operand {
        Operand::Const(value) => &[value; WARP],
        Operand::Reg(reg) => {
            &warp.storage.registers.values[path.frame.first_register + reg as usize]
        }
    };
    if path.mask == warp.live { *into = *values } else { blend(into, values, path.mask) }
}

/// The lanes that a path has to wait for.
pub fn awaited(warp: &Warp, path: &Path) -> Mask {
    let Instr::Warp { mask, .. } = *path.instr() else { return 0 };
    let mut masks = [0; WARP];
    gather(warp, path, mask, &mut masks);
    each(path.mask).fold(0, |all, lane| all | masks[lane] as Mask) & warp.live & !path.mask
}

/// Called when no path of the warp can run. Lets paths that wait for each other go on, and tells
/// whether there were any. If `is_final`, lanes that are still missing will never come.
pub fn resume<'a>(
    warp: &mut Warp<'a>,
    block: &BlockState,
    worker: &mut Worker<'a>,
    is_final: bool,
) -> bool {
    let mut waiting = warp.take_all(State::AtExchange);
    if waiting.is_empty() {
        return false;
    }
    waiting.sort_by(Path::compare);
    let party_of = |path: &Path<'a>| {
        let wanted = awaited(warp, path) | path.mask;
        let partners =
            waiting.iter().filter(|other| other.mask & wanted != 0 && op_of(other) == op_of(path));
        let present = partners.fold(0, |all, other| all | other.mask);
        (present, wanted & !present == 0)
    };
    let complete = waiting.iter().map(party_of).find(|&(_, is_complete)| is_complete);
    let chosen = complete.or(waiting.first().filter(|_| is_final).map(party_of));
    let present = chosen.map_or(0, |(present, _)| present);
    let (party, others): (Vec<_>, Vec<_>) =
        waiting.into_iter().partition(|path| path.mask & present != 0);
    warp.paths.extend(others);
    exchange(&party, warp, block, worker);
    for path in party {
        warp.park(Path { pc: path.pc + 1, state: State::Ready, ..path });
    }
    chosen.is_some()
}

/// Carries out the instruction that these paths are at.
pub fn exchange<'a>(
    party: &[Path<'a>],
    warp: &mut Warp<'a>,
    block: &BlockState,
    worker: &mut Worker<'a>,
) {
    let Some(meeting) = Meeting::new(party, warp) else { return };
    let site = party[0].site();
    let mut results = [0; WARP];
    let mut unset = Unset { lanes: 0, ..meeting.unset };
    let mut absent = 0;
    for (mask, group) in groups(&meeting.masks, meeting.present) {
        let mask = mask as Mask;
        // The instruction that follows has its own words for lanes that are missing.
        if meeting.op != WarpOp::Converge {
            check_mask(mask, group, meeting.present, &party[0], (warp, block, worker));
        }
        let members = mask & meeting.present | group;
        warp.clock.meet(members, warp.live, worker.clock.tick(), meeting.op == WarpOp::Sync);
        if let Some(signals) = warp.signals.as_mut().filter(|_| meeting.op == WarpOp::Sync) {
            signals.share(members);
        }
        let votes = members & select(&meeting.values, |value| value != 0);
        for lane in each(group) {
            results[lane] = match meeting.op {
                WarpOp::Sync | WarpOp::Converge => break,
                WarpOp::Ballot => votes.into(),
                WarpOp::Any => (votes != 0).into(),
                WarpOp::All => (votes == members).into(),
                WarpOp::MatchAny => (members
                    & select(&meeting.values, |value| value == meeting.values[lane]))
                .into(),
                WarpOp::Reduce(op, ty) => each(members)
                    .map(|member| meeting.values[member])
                    .reduce(|a, b| arithmetic::binary_once(op, ty, a, b))
                    .unwrap_or(0),
                _ => {
                    let source =
                        source_lane(meeting.op, lane, meeting.sources[lane], meeting.widths[lane]);
                    let is_absent = members >> source & 1 == 0;
                    absent |= Mask::from(is_absent) << lane;
                    unset.lanes |= (meeting.unset.lanes >> source & 1) << lane;
                    if is_absent { 0 } else { meeting.values[source] }
                }
            };
        }
    }
    if absent != 0 && unset.lanes == 0 {
        let mark = worker.mark(OriginKind::Shuffle, "", worker.job.program.span(site));
        unset = Unset { mark, ..Unset::default() };
    }
    unset.lanes |= absent;
    for path in party {
        if let Instr::Warp { dst: Some(dst), .. } = *path.instr() {
            let register = path.frame.first_register + dst as usize;
            blend(&mut warp.storage.registers.values[register], &results, path.mask);
            warp.storage.registers.mark(register, path.mask, unset);
        }
    }
    worker.announce(site, Event::Exchange(meeting.op));
}

/// Reports a mask that is not the set of lanes that came. `group` are the lanes that gave it.
fn check_mask(
    mask: Mask,
    group: Mask,
    present: Mask,
    path: &Path,
    (warp, block, worker): (&Warp, &BlockState, &mut Worker),
) {
    let missing = mask & warp.live & !present | warp.went_around(mask, path);
    let unnamed = group & !mask;
    let lanes = if unnamed == 0 { missing } else { unnamed };
    if lanes == 0 {
        return;
    }
    let key = Key::error(Kind::BarrierDivergence, path.site());
    if !worker.findings.contains(key) {
        let (job, lane) = (worker.job, first(lanes));
        let mistake = match unnamed {
            0 => Divergence::LaneMissing { lane, mask, present },
            _ => Divergence::LaneNotInMask { lane, mask, present },
        };
        let scene = job.scene(job.thread(block.number, warp.number, lane), path.site(), path);
        worker.findings.add(key, scene.explain(mistake), 0);
    }
    worker.findings.blame(key, block.number, warp.number, lanes);
}

impl Meeting {
    fn new(party: &[Path], warp: &Warp) -> Option<Self> {
        let mut meeting = Self {
            op: op_of(party.first()?)?,
            present: 0,
            masks: [0; WARP],
            values: [0; WARP],
            unset: Unset::default(),
            sources: [0; WARP],
            widths: [0; WARP],
        };
        for path in party {
            let Instr::Warp { mask, value, lane, width, .. } = *path.instr() else { continue };
            meeting.present |= path.mask;
            gather(warp, path, mask, &mut meeting.masks);
            gather(warp, path, value, &mut meeting.values);
            gather(warp, path, lane, &mut meeting.sources);
            gather(warp, path, width, &mut meeting.widths);
            if let Operand::Reg(reg) = value {
                let unset = warp.storage.registers.unset[path.frame.first_register + reg as usize];
                if unset.lanes & path.mask != 0 {
                    meeting.unset =
                        Unset { lanes: meeting.unset.lanes | unset.lanes & path.mask, ..unset };
                }
            }
        }
        Some(meeting)
    }
}

/// The lane that a shuffle reads for `lane`: itself, if the one asked for is out of range.
pub fn source_lane(op: WarpOp, lane: usize, operand: u64, width: u64) -> usize {
    let width = match width as usize {
        width @ 1..WARP => width.next_power_of_two(),
        _ => WARP,
    };
    let (start, operand) = (lane / width * width, operand as usize % WARP);
    let source = match op {
        WarpOp::ShuffleUp => lane.checked_sub(operand).filter(|&source| source >= start),
        WarpOp::ShuffleDown => Some(lane + operand),
        WarpOp::ShuffleXor => Some(lane ^ operand),
        _ => Some(start + operand % width),
    };
    source.filter(|&source| source < start + width).unwrap_or(lane)
}
