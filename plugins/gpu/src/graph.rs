//! A chain of kernel nodes that is rewritten, and launched again, for each batch.
//!
//! One graph launch costs half as much as one kernel launch, and rewriting a node a fifteenth if the
//! node keeps its kernel, or half if not.

use crate::{
    Driver, Event, Executable, Function, Gpu, Graph, KernelCall, Module, Node, Stream,
    builtin::{self, Kernels},
    marks::Mark,
    program::Parameters,
};
use pi_plugin_sdk::{Command, Error, Launch, Result, Work};

/// A command that a kernel does, and that a graph can therefore hold.
pub struct Step<'a, D: Driver> {
    work: Work<'a, Gpu<D>>,
    function: Function,
    module: Module,
    starts_early: bool,
    pub wants_mark: bool,
    pub mark: Option<Mark>,
}

impl<'a, D: Driver> Step<'a, D> {
    #[inline]
    pub fn new(command: Command<'a, Gpu<D>>, builtins: Option<&Kernels>) -> Option<Self> {
        let step = Self::of_work(command.work, builtins).filter(|_| !command.timed)?;
        Some(Self {
            wants_mark: command.wants_mark,
            ..step
        })
    }

    #[inline]
    pub fn of_launch(launch: Launch<'a, Gpu<D>>) -> Option<Self> {
        Self::of_work(Work::Launch(launch), None)
    }

    #[inline]
    fn of_work(work: Work<'a, Gpu<D>>, builtins: Option<&Kernels>) -> Option<Self> {
        let builtin = |pick: fn(&Kernels) -> Function| {
            builtins.map(|it| (pick(it), it.module, it.start_early))
        };
        let (function, module, starts_early) = match &work {
            Work::Launch(launch) if launch.attribute_count == 0 => {
                let kernel = launch.kernel;
                (kernel.function, kernel.module, kernel.starts_early)
            }
            Work::Copy(copy) if builtin::suits(copy) => builtin(|it| it.copy)?,
            Work::Fill(_) => builtin(|it| it.fill)?,
            _ => return None,
        };
        Some(Self {
            work,
            function,
            module,
            starts_early,
            wants_mark: false,
            mark: None,
        })
    }

    /// What decides the grid of a step that needs a kernel even when it is alone.
    pub fn lone_grid(&self) -> Option<([u64; 3], [u32; 3], u64)> {
        match &self.work {
            Work::Launch(launch) => Some((launch.groups, launch.local, launch.local_bytes)),
            Work::Fill(fill) if !builtin::is_memset(fill) => {
                Some(([fill.size; 3], [0; 3], fill.pattern.len() as u64))
            }
            _ => None,
        }
    }

    pub fn function(&self) -> Function {
        self.function
    }

    #[inline]
    fn call<'p>(&self, parameters: &'p mut Parameters) -> KernelCall<'p> {
        match &self.work {
            Work::Launch(launch) => parameters.call(launch),
            Work::Copy(copy) => parameters.builtin.copy(self.function, copy),
            Work::Fill(fill) => parameters.builtin.fill(self.function, fill),
            _ => unreachable!("no other work makes a step"),
        }
    }
}

/// Whether each of these kernels but the first can start before the one ahead of it has quite ended.
pub fn can_overlap<D: Driver>(steps: &[Step<D>]) -> bool {
    steps.iter().skip(1).all(|step| step.starts_early)
}

pub struct Chain {
    /// Whether its nodes start early, which is fixed once it is built.
    pub overlaps: bool,
    /// Kept because its nodes name those of the executable.
    template: Graph,
    executable: Option<Executable>,
    kernels: Vec<(Node, Function)>,
    /// If the chain records marks: one on a side branch after each kernel but the last.
    recorders: Vec<Recorder>,
    /// Those of every kernel that the template or the executable has named.
    modules: Vec<Module>,
}

struct Recorder {
    node: Node,
    /// What the node records when its launch wants no mark.
    idle: Event,
    current: Event,
}

impl Chain {
    pub fn new<D: Driver>(
        driver: &D,
        steps: &[Step<D>],
        records: bool,
        parameters: &mut Parameters,
    ) -> Result<Self> {
        let template = driver.create_graph()?;
        let mut chain = Self {
            overlaps: can_overlap(steps),
            template,
            executable: None,
            kernels: Vec::new(),
            recorders: Vec::new(),
            modules: Vec::new(),
        };
        match chain.build(driver, steps, records, parameters) {
            Ok(()) => Ok(chain),
            Err(error) => {
                chain.destroy(driver);
                Err(error)
            }
        }
    }

    fn build<D: Driver>(
        &mut self,
        driver: &D,
        steps: &[Step<D>],
        records: bool,
        parameters: &mut Parameters,
    ) -> Result<()> {
        for step in steps {
            let before = self.kernels.last().map(|(node, _)| *node);
            let after = before.filter(|_| !self.overlaps);
            let node = driver.add_kernel_node(self.template, after, &step.call(parameters))?;
            if let Some(before) = before.filter(|_| self.overlaps) {
                driver.add_early_edge(self.template, before, node)?;
            }
            self.kernels.push((node, step.function()));
            note_module(&mut self.modules, step);
            if let Some(before) = before.filter(|_| records) {
                let idle = driver.create_event(false)?;
                let node = driver
                    .add_record_node(self.template, before, idle)
                    .inspect_err(|_| driver.destroy_event(idle))?;
                self.recorders.push(Recorder {
                    node,
                    idle,
                    current: idle,
                });
            }
        }
        self.executable = Some(driver.instantiate(self.template)?);
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.kernels.len()
    }

    pub fn records(&self) -> bool {
        !self.recorders.is_empty()
    }

    pub fn uses(&self, module: Module) -> bool {
        self.modules.contains(&module)
    }

    /// Whether every node would keep its kernel.
    pub fn matches<D: Driver>(&self, steps: &[Step<D>]) -> bool {
        self.kernels
            .iter()
            .map(|(_, function)| *function)
            .eq(steps.iter().map(Step::function))
    }

    /// Launches `steps`, one for each node, recording the marks of all but the last. Rewriting does
    /// not touch runs that are in flight.
    pub fn run<D: Driver>(
        &mut self,
        driver: &D,
        stream: Stream,
        steps: &[Step<D>],
        parameters: &mut Parameters,
    ) -> Result<()> {
        let executable = self.executable();
        for (index, step) in steps.iter().enumerate() {
            self.rewrite(driver, index, step, parameters)?;
        }
        for (recorder, step) in self.recorders.iter_mut().zip(steps) {
            let event = step.mark.as_ref().map_or(recorder.idle, |mark| mark.end);
            if recorder.current != event {
                driver.rewrite_record_node(executable, recorder.node, event)?;
                recorder.current = event;
            }
        }
        self.launch(driver, stream)
    }

    #[inline]
    pub fn rewrite<D: Driver>(
        &mut self,
        driver: &D,
        index: usize,
        step: &Step<D>,
        parameters: &mut Parameters,
    ) -> Result<()> {
        if self.overlaps && index != 0 && !step.starts_early {
            return Err(Error::unsupported("starting this kernel early"));
        }
        let (node, function) = &mut self.kernels[index];
        if std::mem::replace(function, step.function) != step.function {
            note_module(&mut self.modules, step);
        }
        let node = *node;
        driver.rewrite_kernel_node(self.executable(), node, &step.call(parameters))
    }

    pub fn launch(&self, driver: &impl Driver, stream: Stream) -> Result<()> {
        driver.launch_graph(stream, self.executable())
    }

    fn executable(&self) -> Executable {
        self.executable.expect("a chain that was built has one")
    }

    /// The driver lets runs in flight end first.
    pub fn destroy(&self, driver: &impl Driver) {
        self.executable
            .inspect(|&executable| driver.destroy_executable(executable));
        driver.destroy_graph(self.template);
        self.recorders
            .iter()
            .for_each(|recorder| driver.destroy_event(recorder.idle));
    }
}

fn note_module<D: Driver>(modules: &mut Vec<Module>, step: &Step<D>) {
    if !modules.contains(&step.module) {
        modules.push(step.module);
    }
}
