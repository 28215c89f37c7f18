//! The real `cuda` plugin on the simulated driver, which aborts at any broken rule.

use std::{fs, process::Command};

use pi_api::*;
use pi_system_tests::{Sandbox, inject_failures, source, succeed};

fn set_up(hidden: &[&str]) -> Sandbox {
    let sandbox = Sandbox::with_plugins(&["cuda"]);
    sandbox.add_simulated_driver(hidden);
    sandbox.add_client(
        "cuda_plugin",
        &["-lpi", "-l:libcuda.so.1", "-lpi_sim_engine"],
    );
    sandbox
}

fn client(sandbox: &Sandbox, scenario: &str) -> Command {
    let mut client = sandbox.command("cuda_plugin");
    client
        .env("PROGRAM", source("tests/conformance/kernels/core.ptx"))
        .arg(scenario);
    client
}

macro_rules! scenarios {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            succeed(&mut client(&set_up(&[]), stringify!($name)));
        }
    )*};
}

scenarios! {
    bursts_become_graphs
    a_flag_ends_batching
    exporting_the_stream_ends_batching
    exporting_the_context_ends_batching
    imported_streams_do_not_batch
    imported_contexts_do_not_batch
    a_foreign_pointer_ends_batching
    hidden_events_are_reused
    a_foreign_context_stays_current
    another_threads_capture_survives
    an_idle_process_sleeps
}

#[test]
fn kernels_start_early_if_their_code_and_the_driver_allow() {
    let old = fs::read_to_string(source("tests/conformance/kernels/core.ptx")).unwrap();
    let new = old.replace("sm_60", "sm_70");
    for (text, hidden, expected) in [
        (&new, &[][..], "early\n"),
        (&new, &["cuGraphAddDependencies_v2"], "in turn\n"),
        (&new.replace("ld.global", "ld.global.nc"), &[], "in turn\n"),
        (&old, &[], "in turn\n"),
    ] {
        let sandbox = set_up(hidden);
        let program = sandbox.path("program.ptx");
        fs::write(&program, text).unwrap();
        let said = succeed(client(&sandbox, "early_starts").env("PROGRAM", program));
        assert_eq!(said, expected);
    }
}

/// Fails the calls that `chosen` picks, given how often the workload makes a call of some name.
fn inject(chosen: impl Fn(usize) -> Vec<usize>) {
    let sandbox = set_up(&[]);
    let workload = || client(&sandbox, "everything_is_destroyed");
    // The plugin ABI has no way to give a reason for a missing mark.
    let is_reported = |name: &str, said: &str| {
        said.contains("CUDA_ERROR_OPERATING_SYSTEM (304): injected failure")
            || name == "cuEventRecord" && said.contains("could not time the command")
    };
    let (injected, reported) = inject_failures(workload, chosen, is_reported);
    assert!(injected > 100 && reported > 50);
}

#[test]
fn a_failure_in_any_function_gives_no_crash_hang_leak_or_wrong_result() {
    inject(|count| Vec::from_iter((1..=count).filter(|nth| *nth <= 16 || nth % (count / 4) == 0)));
}

#[test]
#[ignore = "slow: `make test-long` runs it"]
fn a_failure_in_every_call_in_turn() {
    inject(|count| Vec::from_iter(1..=count));
}

#[test]
fn a_missing_optional_symbol_costs_only_its_capability() {
    let sandbox = set_up(&[]);
    let all = sandbox.capabilities(|it| it);
    for (symbol, lost) in [
        ("cuMemAllocManaged", PI_CAPABILITY_SHARED_POINTERS),
        (
            "cuLaunchKernelEx",
            PI_CAPABILITY_COOPERATIVE | PI_CAPABILITY_CLUSTERS,
        ),
        ("cuGraphLaunch", PI_CAPABILITY_BATCHING),
        ("cuGraphAddKernelNode_v2", PI_CAPABILITY_BATCHING),
        ("cuGraphExecKernelNodeSetParams_v2", PI_CAPABILITY_BATCHING),
        ("cuMemPrefetchAsync", 0),
        ("cuFuncGetParamInfo", 0),
        ("cuModuleEnumerateFunctions", 0),
        ("cuStreamWriteValue64_v2", 0),
    ] {
        sandbox.add_simulated_driver(&[symbol]);
        assert_eq!(sandbox.capabilities(|it| it) ^ all, lost, "{symbol}");
        let said = succeed(&mut client(&sandbox, "everything_is_destroyed"));
        assert_eq!(said, "succeeded\n", "{symbol}");
    }
}

#[test]
fn a_driver_that_cannot_serve_gives_one_line_of_reason() {
    let sandbox = Sandbox::with_plugins(&["cuda"]);
    // This stops the search before any real driver of the machine.
    fs::write(sandbox.path("libcuda.so.1"), "").unwrap();
    let reason = sandbox.listing(|it| it);
    assert!(
        reason.contains("libcuda.so.1") && reason.contains("install"),
        "{reason}"
    );

    fs::remove_file(sandbox.path("libcuda.so.1")).unwrap();
    let reason = sandbox.listing(|it| it);
    let has_real_driver = fs::exists("/dev/nvidiactl").unwrap();
    assert!(
        has_real_driver || reason.contains("libcuda.so.1: cannot open"),
        "{reason}"
    );

    sandbox.add_simulated_driver(&["cuLaunchKernel"]);
    assert!(sandbox.listing(|it| it).contains("cuLaunchKernel"));

    sandbox.add_simulated_driver(&[]);
    assert!(
        sandbox
            .listing(|it| it.env("PI_SIM_DEVICES", "0"))
            .contains("CUDA_ERROR_NO_DEVICE")
    );
    assert!(
        sandbox
            .listing(|it| it.env("PI_SIM_DEVICES", "2"))
            .contains("device=cuda:1")
    );
}
