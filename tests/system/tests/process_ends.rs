//! No way of ending or forking a process crashes or hangs it, on any plugin.

use std::process::Command;

use pi_system_tests::{Sandbox, setting, source, succeed};

/// `kernels` is the form of the conformance kernels that the plugin takes.
fn check(plugin: &str, kernels: &str, repeats: usize, adjust: impl Fn(&mut Command)) {
    let sandbox = Sandbox::with_plugins(&[plugin]);
    sandbox.add_simulated_driver(&[]);
    sandbox.add_client("lifetime", &["-lpi"]);
    sandbox.add_client("unload", &["-ldl"]);
    let files = ["tests/system/clients/lifetime.c"];
    sandbox.compile(
        &sandbox.path("liblifetime.so"),
        &files,
        &["-shared", "-fPIC", "-lpi"],
    );
    let run = |program: &str, scenario: &str| {
        let mut command = sandbox.command(program);
        command.env("PROGRAM", source("tests/conformance/kernels").join(kernels));
        adjust(&mut command);
        succeed(command.arg(scenario))
    };
    for _ in 0..repeats {
        run("lifetime", "exit_while_launching");
        assert_eq!(run("lifetime", "release_in_handler"), "released\n");
        run("unload", "");
    }
    assert_eq!(
        run("lifetime", "compute_in_handlers"),
        "computed\n".repeat(3)
    );
    run("lifetime", "fork_during_a_burst");
}

fn check_pocl(driver: &str, repeats: usize) {
    check("opencl", "kernels.cl", repeats, |command| {
        command.env("OCL_ICD_VENDORS", setting(driver));
        command.env("OPTIONS", "-DPROGRAM_core");
    });
}

#[test]
fn on_simulated_cuda() {
    check("cuda", "core.ptx", 10, |_| ());
}

#[test]
fn on_host() {
    check("host", "core.spv", 10, |_| ());
}

#[test]
fn on_pocl() {
    check_pocl("OCL_ICD_VENDORS", 3);
}

#[test]
#[ignore = "slow: `make test-long` runs it"]
fn on_each_device_100_times() {
    check("cuda", "core.ptx", 100, |_| ());
    check("host", "core.spv", 100, |_| ());
    check_pocl("PI_TEST_POCL_7", 100);
    check_pocl("PI_TEST_POCL_3", 100);
}

#[test]
fn nothing_uses_a_driver_during_a_handler_that_it_registered_at_a_launch() {
    let sandbox = Sandbox::with_plugins(&[]);
    sandbox.add_crafted_plugin("late_handler", &[]);
    sandbox.add_client("lifetime", &["-lpi"]);
    let program = source("examples/plugin/kernels/core.bin");
    let run = |scenario: &str| {
        succeed(
            sandbox
                .command("lifetime")
                .arg(scenario)
                .env("PROGRAM", &program),
        )
    };
    run("compute");
    for _ in 0..20 {
        run("exit_while_launching");
    }
    assert_eq!(run("compute_in_handlers"), "computed\n".repeat(3));
}
