//! Contexts, and making one current without disturbing other libraries.

use crate::{
    ContextHandle, Driver, Gpu, Module,
    builtin::{Builtins, Kernels},
    clock::Clock,
    lock,
    queue::Launcher,
    signal::Signals,
};
use pi_plugin_sdk::{Error, Result, api::*};
use std::{
    ops::Deref,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

const NO_CONTEXT: ContextHandle = ContextHandle(0);

pub struct Context<D: Driver> {
    pub plugin: &'static Gpu<D>,
    pub device: u32,
    pub handle: ContextHandle,
    pub architecture: String,
    pub local_bytes: u64,
    /// Whether the plugin wants its driver's graphs used.
    pub has_graphs: bool,
    pub builtins: Builtins,
    pub clock: Clock,
    pub signals: Signals,
    /// Whether a kernel, ours or another library's, may have printed.
    pub may_print: AtomicBool,
    launchers: Mutex<Vec<Weak<Mutex<Launcher>>>>,
    ownership: Ownership,
}

enum Ownership {
    Primary,
    Owned,
    Borrowed,
}

/// The driver, while a context is current and this thread cannot break another's stream capture.
pub struct Entered<'a, D: Driver> {
    driver: &'a D,
    restore: Option<ContextHandle>,
    capture_mode: Option<u32>,
}

impl<'a, D: Driver> Entered<'a, D> {
    /// With `may_stay`, the context stays current on a thread that had none.
    #[inline]
    fn new(driver: &'a D, context: ContextHandle, may_stay: bool) -> Result<Self> {
        let current = driver.current_context()?;
        if current != context {
            driver.set_current_context(context)?;
        }
        let stays = current == context || current == NO_CONTEXT && may_stay;
        Ok(Self {
            driver,
            restore: (!stays).then_some(current),
            capture_mode: driver.exchange_capture_mode(None),
        })
    }
}

impl<D: Driver> Deref for Entered<'_, D> {
    type Target = D;

    fn deref(&self) -> &D {
        self.driver
    }
}

impl<D: Driver> Drop for Entered<'_, D> {
    #[inline]
    fn drop(&mut self) {
        if self.capture_mode.is_some() {
            self.driver.exchange_capture_mode(self.capture_mode);
        }
        if let Some(context) = self.restore {
            // It was current a moment ago, and there is no one to tell if it has gone.
            let _ = self.driver.set_current_context(context);
        }
    }
}

/// Asks the driver something that needs a context, for a caller that may have none.
pub fn with_primary<D: Driver, T>(
    driver: &D,
    device: u32,
    ask: impl FnOnce(&D) -> Result<T>,
) -> Result<T> {
    let context = driver.retain_primary_context(device)?;
    let answer = Entered::new(driver, context, false).and_then(|driver| ask(&driver));
    driver.release_primary_context(device);
    answer
}

impl<D: Driver> Context<D> {
    /// The context that the vendor's runtime library, and so most other code, uses.
    pub fn primary(plugin: &'static Gpu<D>, device: u32) -> Result<Arc<Self>> {
        Self::new(plugin, device, Ownership::Primary, || {
            plugin.driver.retain_primary_context(device)
        })
    }

    pub fn import(
        plugin: &'static Gpu<D>,
        device: u32,
        handle: ContextHandle,
        own: bool,
    ) -> Result<Arc<Self>> {
        if !Entered::new(&plugin.driver, handle, false)?.is_current_device(device)? {
            return Err(Error::new(
                PI_ERROR_INVALID_DEVICE,
                "the native context is for another device",
            ));
        }
        let context = Self::new(
            plugin,
            device,
            if own {
                Ownership::Owned
            } else {
                Ownership::Borrowed
            },
            || Ok(handle),
        )?;
        context.export();
        Ok(context)
    }

    fn new(
        plugin: &'static Gpu<D>,
        device: u32,
        ownership: Ownership,
        handle: impl FnOnce() -> Result<ContextHandle>,
    ) -> Result<Arc<Self>> {
        let description = plugin.driver.describe(device)?;
        Ok(Arc::new(Self {
            plugin,
            device,
            handle: handle()?,
            architecture: description.architecture,
            local_bytes: description.local_memory_bytes,
            has_graphs: description.capabilities & PI_CAPABILITY_BATCHING != 0,
            builtins: Builtins::default(),
            clock: Clock::default(),
            signals: Signals::default(),
            may_print: AtomicBool::new(false),
            launchers: Mutex::default(),
            ownership,
        }))
    }

    pub fn export(&self) -> ContextHandle {
        self.may_print.store(true, Relaxed);
        self.handle
    }

    #[inline]
    pub fn enter(&self) -> Result<Entered<'static, D>> {
        // A thread with no context would get this one from the vendor's runtime anyway.
        let is_default = self.device == 0 && matches!(self.ownership, Ownership::Primary);
        Entered::new(&self.plugin.driver, self.handle, is_default)
    }

    /// Destroys something. If the context cannot be entered, the driver may still manage.
    pub fn clean_up(&self, destroy: impl FnOnce(&D)) {
        let _entered = self.enter();
        destroy(&self.plugin.driver);
    }

    pub fn load_builtins(&self, driver: &D) -> Option<&Kernels> {
        self.builtins.load(driver, &self.architecture)
    }

    pub fn new_launcher(&self) -> Arc<Mutex<Launcher>> {
        let (launcher, mut launchers) = (Arc::default(), lock(&self.launchers));
        if launchers.len() == launchers.capacity() {
            launchers.retain(|launcher| launcher.strong_count() != 0);
        }
        launchers.push(Arc::downgrade(&launcher));
        launcher
    }

    /// Destroys every graph that names a kernel of `module`.
    pub fn forget_module(&self, driver: &D, module: Module) {
        let launchers: Vec<_> = lock(&self.launchers)
            .iter()
            .filter_map(Weak::upgrade)
            .collect();
        launchers.iter().for_each(|launcher| {
            lock(launcher)
                .graphs
                .discard(driver, |graph| graph.uses(module))
        });
    }
}

impl<D: Driver> Drop for Context<D> {
    fn drop(&mut self) {
        let driver = &self.plugin.driver;
        let entered = Entered::new(driver, self.handle, false);
        self.builtins
            .loaded()
            .inspect(|kernels| driver.unload_module(kernels.module));
        self.clock.destroy(driver);
        self.signals.destroy(driver);
        drop(entered);
        match self.ownership {
            Ownership::Primary => driver.release_primary_context(self.device),
            Ownership::Owned => driver.destroy_context(self.handle),
            Ownership::Borrowed => {}
        }
    }
}
