//! Graphs, and the executable copies of them whose nodes can be rewritten.

use std::{
    collections::{BinaryHeap, HashSet},
    slice,
    sync::Arc,
};

use parking_lot::Mutex;

use crate::{
    Result, Status, answer, capture,
    context::Context,
    event::Event,
    launch::{Launch, Prepared},
    objects::{self, Handle, Object},
    status,
    stream::{Stamp, Stream, Work},
    violation,
};

#[derive(Clone)]
enum Task {
    Kernel(Arc<Prepared>),
    Record(Arc<Event>),
    Captured(Work),
}

/// What a node does: launches `launch` if that is not null, and otherwise records `event`.
#[repr(C)]
pub struct NodeTask {
    pub launch: *const Launch,
    pub event: Handle,
}

impl NodeTask {
    /// # Safety
    /// As for `sim_launch`.
    unsafe fn resolve(&self) -> Result<Task> {
        // SAFETY: the caller's duty.
        Ok(match unsafe { self.launch.as_ref() } {
            // SAFETY: the caller's duty.
            Some(launch) => Task::Kernel(unsafe { launch.prepare() }?),
            None => Task::Record(Event::usable(self.event)?),
        })
    }
}

struct Node {
    graph: Arc<Graph>,
    index: usize,
}

#[derive(Default)]
struct Graph {
    /// Each task, with the indices of those that it depends on.
    tasks: Mutex<Vec<(Task, Vec<usize>)>>,
    /// The indices of the kernels that start early.
    early: Mutex<HashSet<usize>>,
    node_ids: Mutex<Vec<usize>>,
}

struct Executable {
    context: Arc<Context>,
    graph: Arc<Graph>,
    order: Vec<usize>,
    tasks: Mutex<Vec<Task>>,
    last_run: Mutex<Option<Stamp>>,
}

impl Object for Node {
    const KIND: &str = "node (they go with their graph)";
    const COUNTED: bool = false;
}

impl Object for Graph {
    const KIND: &str = "graph";
}

impl Object for Executable {
    const KIND: &str = "executable graph";
}

pub(crate) fn from_capture(work: Vec<Work>) -> Handle {
    let graph = Graph::default();
    let task = Task::Captured(Work::Sequence(work));
    graph.tasks.lock().push((task, Vec::new()));
    objects::register(Arc::new(graph))
}

/// The least forgiving order that the edges allow, so that a missing edge shows: events as early
/// as they can be, and otherwise the newest node first.
fn schedule(tasks: &[(Task, Vec<usize>)]) -> Vec<usize> {
    let rank = |index: usize| (matches!(tasks[index].0, Task::Record(_)), index);
    let mut missing: Vec<_> = tasks.iter().map(|(_, needs)| needs.len()).collect();
    let mut dependents = vec![Vec::new(); tasks.len()];
    for (index, (_, needs)) in tasks.iter().enumerate() {
        needs.iter().for_each(|&need| dependents[need].push(index));
    }
    let roots = (0..tasks.len()).filter(|&index| missing[index] == 0);
    let mut ready: BinaryHeap<_> = roots.map(rank).collect();
    let mut order = Vec::new();
    while let Some((_, index)) = ready.pop() {
        order.push(index);
        for &dependent in &dependents[index] {
            missing[dependent] -= 1;
            if missing[dependent] == 0 {
                ready.push(rank(dependent));
            }
        }
    }
    order
}

fn node_index(graph: &Arc<Graph>, node: Handle) -> Result<usize> {
    let node = objects::find::<Node>(node)?;
    if !Arc::ptr_eq(&node.graph, graph) {
        return Err(violation!(InvalidValue, "the node is of another graph"));
    }
    Ok(node.index)
}

/// Makes an empty graph.
#[unsafe(no_mangle)]
pub extern "C" fn sim_graph_create(graph: Option<&mut Handle>) -> Status {
    answer(graph, || Ok(objects::register(Arc::new(Graph::default()))))
}

/// Destroys a graph and its nodes. Its executables can still be launched, but not rewritten.
#[unsafe(no_mangle)]
pub extern "C" fn sim_graph_destroy(graph: Handle) -> Status {
    status(|| {
        for &id in objects::remove::<Graph>(graph)?.node_ids.lock().iter() {
            objects::remove::<Node>(objects::handle(id))?;
        }
        Ok(())
    })
}

/// Adds a node that runs after `count` others.
///
/// # Safety
/// `dependencies` has `count` items, and `task` is as for `sim_launch`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sim_graph_add(
    graph: Handle,
    dependencies: *const Handle,
    count: usize,
    task: NodeTask,
    node: Option<&mut Handle>,
) -> Status {
    answer(node, || {
        let graph = objects::find::<Graph>(graph)?;
        let dependencies = match count {
            0 => &[],
            // SAFETY: the caller's duty.
            _ => unsafe { slice::from_raw_parts(dependencies, count) },
        };
        let mut needs = Vec::new();
        for &dependency in dependencies {
            let index = node_index(&graph, dependency)?;
            if needs.contains(&index) {
                return Err(violation!(InvalidValue, "a dependency is listed twice"));
            }
            needs.push(index);
        }
        let mut tasks = graph.tasks.lock();
        // SAFETY: the caller's duty.
        tasks.push((unsafe { task.resolve() }?, needs));
        let node = objects::register(Arc::new(Node {
            graph: graph.clone(),
            index: tasks.len() - 1,
        }));
        graph.node_ids.lock().push(node.addr());
        Ok(node)
    })
}

/// Makes a kernel follow an earlier one, but start before that one's writes can be seen.
#[unsafe(no_mangle)]
pub extern "C" fn sim_graph_add_early_edge(graph: Handle, from: Handle, to: Handle) -> Status {
    status(|| {
        let graph = objects::find::<Graph>(graph)?;
        let (from, to) = (node_index(&graph, from)?, node_index(&graph, to)?);
        let mut tasks = graph.tasks.lock();
        match (&tasks[from].0, &tasks[to]) {
            (Task::Kernel(_), (Task::Kernel(launch), needs))
                if from < to && !needs.contains(&from) =>
            {
                launch.function.expect_early_start()?;
            }
            _ => {
                return Err(violation!(
                    InvalidValue,
                    "the edge is not a new one between two kernels"
                ));
            }
        }
        tasks[to].1.push(from);
        graph.early.lock().insert(to);
        Ok(())
    })
}

/// Makes an executable copy of a graph.
#[unsafe(no_mangle)]
pub extern "C" fn sim_executable_create(
    context: Handle,
    graph: Handle,
    executable: Option<&mut Handle>,
) -> Status {
    answer(executable, || {
        let (context, graph) = (Context::usable(context)?, objects::find::<Graph>(graph)?);
        capture::forbid_unless_relaxed()?;
        let tasks = graph.tasks.lock().clone();
        tasks
            .iter()
            .try_for_each(|(task, _)| check(task, &context))?;
        Ok(objects::register(Arc::new(Executable {
            context,
            graph,
            order: schedule(&tasks),
            tasks: Mutex::new(tasks.into_iter().map(|(task, _)| task).collect()),
            last_run: Mutex::default(),
        })))
    })
}

fn check(task: &Task, context: &Context) -> Result {
    match task {
        Task::Kernel(launch) => launch.expect_runnable_in(context),
        Task::Record(event) => {
            event.expect_live()?;
            context.expect_same(&event.context, "a node's event")
        }
        Task::Captured(_) => Ok(()),
    }
}

/// Destroys an executable graph. Runs in flight still finish.
#[unsafe(no_mangle)]
pub extern "C" fn sim_executable_destroy(executable: Handle) -> Status {
    status(|| {
        let executable = objects::remove::<Executable>(executable)?;
        capture::forbid_unless_relaxed()?;
        executable.context.check()
    })
}

/// Rewrites a node for later runs. A refusal changes nothing.
///
/// # Safety
/// `task` is as for `sim_launch`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sim_executable_update(
    executable: Handle,
    node: Handle,
    task: NodeTask,
) -> Status {
    status(|| {
        let executable = objects::find::<Executable>(executable)?;
        executable.context.check()?;
        let index = node_index(&executable.graph, node)?;
        // SAFETY: the caller's duty.
        let task = unsafe { task.resolve() }?;
        check(&task, &executable.context)?;
        if let (Task::Kernel(launch), true) =
            (&task, executable.graph.early.lock().contains(&index))
        {
            launch.function.expect_early_start()?;
        }
        match (executable.tasks.lock().get_mut(index), &task) {
            (Some(old @ Task::Kernel(_)), Task::Kernel(_))
            | (Some(old @ Task::Record(_)), Task::Record(_)) => *old = task,
            _ => return Err(violation!(InvalidValue, "the executable has no such node")),
        }
        Ok(())
    })
}

/// Enqueues a run, which starts after the executable's last run.
#[unsafe(no_mangle)]
pub extern "C" fn sim_executable_launch(
    context: Handle,
    stream: Handle,
    executable: Handle,
) -> Status {
    status(|| {
        let stream = Stream::of_current(context, stream)?;
        let executable = objects::find::<Executable>(executable)?;
        stream
            .context
            .expect_same(&executable.context, "the graph")?;
        capture::forbid_on(&stream)?;
        let tasks = executable.tasks.lock();
        tasks
            .iter()
            .try_for_each(|task| check(task, &stream.context))?;

        let mut last_run = executable.last_run.lock();
        let mut work = Vec::from_iter(last_run.clone().map(Work::AwaitStamp));
        let mut recordings = Vec::new();
        for &index in &executable.order {
            work.push(match &tasks[index] {
                Task::Kernel(launch) => launch.work(),
                Task::Captured(captured) => captured.clone(),
                Task::Record(event) => {
                    let stamp = Stamp::default();
                    recordings.push((event, stamp.clone()));
                    Work::Stamp(stamp)
                }
            });
        }
        let end = Stamp::default();
        work.push(Work::Stamp(end.clone()));
        stream.enqueue(Work::Sequence(work))?;
        *last_run = Some(end);
        for (event, stamp) in recordings {
            event.record(stamp);
        }
        Ok(())
    })
}
