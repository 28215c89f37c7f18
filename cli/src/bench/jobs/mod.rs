//! What the rows do. Each job is written once, for every lane, and checks its own results.

mod allocations;
mod copies;
mod launches;
mod packs;
mod solver;

pub use copies::{Direction, Host};
pub use launches::{Events, Kernels, Launches, calibrate};

use super::{
    lane::{Lane, Rows},
    measure::Timer,
};
use anyhow::Result;

#[derive(Clone, Copy, PartialEq)]
pub enum Job {
    Launches(Launches),
    Replays { updated: bool },
    Packs { packed: bool },
    Mixture,
    Results { blocking: bool },
    Allocations { ordered: bool },
    Temporaries { ordered: bool },
    Transfers(Direction, Host, usize),
    Fills { pattern: usize },
    Rectangles { width: usize, pitch: usize },
    Solver { recorded: bool },
}

impl Job {
    pub fn run(self, lane: &mut dyn Lane, timer: &mut Timer) -> Result<()> {
        match self {
            Self::Launches(launches) => launches.run(timer),
            Self::Replays { updated } => launches::replays(lane, timer, updated),
            Self::Packs { packed } => packs::launches(lane, timer, packed),
            Self::Mixture => launches::mixture(lane, timer),
            Self::Results { blocking } => launches::results(lane, timer, blocking),
            Self::Allocations { ordered } => allocations::churn(lane, timer, ordered),
            Self::Temporaries { ordered } => allocations::temporaries(lane, timer, ordered),
            Self::Transfers(direction, host, bytes) => {
                copies::transfers(lane, timer, direction, host, bytes)
            }
            Self::Fills { pattern } => copies::fills(lane, timer, pattern),
            Self::Rectangles { width, pitch } => {
                let height = (timer.size(256 << 20) / pitch).clamp(1, timer.size(1 << 22));
                copies::rectangles(
                    lane,
                    timer,
                    Rows {
                        width,
                        height,
                        pitch,
                    },
                )
            }
            Self::Solver { recorded } => solver::solve(lane, timer, recorded),
        }
    }
}
