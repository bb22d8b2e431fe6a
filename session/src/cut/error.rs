//! Why a cut cannot be made.

use glreel_stream::{CallNumber, FrameNumber};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Replay(#[from] glreel_replay::Error),
    #[error(transparent)]
    Read(#[from] glreel_stream::Error),
    #[error(transparent)]
    Setting(anyhow::Error),
    #[error(transparent)]
    OverBudget(#[from] glreel_state_model::OverBudget),
    #[error("cannot write the cut")]
    Write(#[from] std::io::Error),
    #[error("call {0} is not in frame {1}, the first one to cut")]
    CallOutsideFrame(CallNumber, FrameNumber),
    #[error("the capture ends sooner than its index says")]
    EndsEarly,
}
