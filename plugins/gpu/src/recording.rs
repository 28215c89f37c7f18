//! Command buffers, as graphs.

use crate::{
    Driver, Gpu, Stream,
    context::Context,
    graph::{Chain, Step},
    lock,
    program::Parameters,
};
use pi_plugin_sdk::{Batch, Error, Launch, Result};
use std::sync::{Arc, Mutex};

/// A node takes kilobytes, and longer lists run as fast in batches.
const LONGEST: usize = 1 << 14;

pub struct Recording<D: Driver> {
    context: Arc<Context<D>>,
    graph: Mutex<(Chain, Parameters)>,
}

impl<D: Driver> Recording<D> {
    pub fn new(context: &Arc<Context<D>>, commands: &Batch<Gpu<D>>) -> Result<Self> {
        let driver = &*context.enter()?;
        let (builtins, count) = (context.load_builtins(driver), commands.remaining());
        let steps = (0..count.min(LONGEST))
            .map_while(|index| Step::new(commands.peek(index).ok()?, builtins));
        let (steps, mut parameters) = (Vec::from_iter(steps), Parameters::default());
        if steps.len() < count {
            return Err(Error::unsupported("a graph of these commands"));
        }
        let chain = Chain::new(driver, &steps, false, &mut parameters)?;
        Ok(Self {
            context: context.clone(),
            graph: Mutex::new((chain, parameters)),
        })
    }

    pub fn update(&self, index: usize, launch: &Launch<Gpu<D>>) -> Result<()> {
        let step =
            Step::of_launch(*launch).ok_or_else(|| Error::unsupported("attributes in a graph"))?;
        let (chain, parameters) = &mut *lock(&self.graph);
        chain.rewrite(&*self.context.enter()?, index, &step, parameters)
    }

    pub fn replay(&self, driver: &D, stream: Stream) -> Result<()> {
        lock(&self.graph).0.launch(driver, stream)
    }
}

impl<D: Driver> Drop for Recording<D> {
    fn drop(&mut self) {
        self.context
            .clean_up(|driver| lock(&self.graph).0.destroy(driver));
    }
}
