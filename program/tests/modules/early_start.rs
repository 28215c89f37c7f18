use pi_program::native::early_start::rewrite;

const HEAD: &str = ".version 8.0\n.target sm_90\n";

fn rewritten(text: &str, architecture: &str) -> Option<String> {
    rewrite(text.as_bytes(), architecture).map(|bytes| String::from_utf8(bytes).unwrap())
}

fn early_kernels(statements: &str) -> Vec<String> {
    let text = rewritten(&format!("{HEAD}{statements}"), "sm_90").unwrap_or_default();
    let names = text.split("pi_early_").skip(1);
    let names = Vec::from_iter(names.map(|rest| rest.split(';').next().unwrap().to_owned()));
    assert_eq!(text.matches("{ griddepcontrol.wait;").count(), names.len());
    names
}

#[test]
fn a_kernel_gets_the_wait_and_the_marker_and_keeps_its_lines() {
    let text = "// {\r\n.version 6.3\r\n.target sm_75\r\n.entry k(.param .u64 p) /* { */\r\n\
                {\r\n{ ret; } }// end\0\0";
    let expected = "// {\r\n.version 7.8\r\n.target sm_90\r\n.entry k(.param .u64 p) /* { */\r\n\
                    { griddepcontrol.wait;\r\n{ ret; } }// end\n.visible .global .b8 pi_early_k;";
    assert_eq!(rewritten(text, "sm_100").unwrap(), expected);
}

#[test]
fn only_modern_targets_on_modern_devices_are_rewritten() {
    for (target, architecture, expected) in [
        ("sm_70", "sm_90", Some("sm_90")),
        ("sm_90a", "sm_90", Some("sm_90a")),
        ("sm_120", "sm_120", Some("sm_120")),
        ("sm_60", "sm_90", None),
        ("sm_80", "sm_89", None),
        ("sm_80, debug", "sm_90", None),
    ] {
        let text =
            |target, wait| format!(".version 8.10\n.target {target}\n.entry k() {{{wait} }}");
        let expected = expected.map(|target| {
            text(target, " griddepcontrol.wait;") + "\n.visible .global .b8 pi_early_k;"
        });
        assert_eq!(rewritten(&text(target, ""), architecture), expected);
    }
}

#[test]
fn a_kernel_that_can_reach_another_cache_is_left_alone() {
    for obstacle in [
        "ld.global.nc.u32 %r1, [%rd1];",
        "ld .global.L1::no_allocate .nc .u32 %r1, [%rd1];",
        "ldu.global.u32 %r1, [%rd1];",
        "ld.const.u32 %r1, [table];",
        "tex.2d.v4.f32.f32 {%f1, %f2, %f3, %f4}, [%rd1, {%f5, %f6}];",
        "suld.b.1d.b32.trap {%r1}, [%rd1, {%r2}];",
        "griddepcontrol.launch_dependents;",
    ] {
        let plain = ".entry plain() { ld.global.u32 %r1, [%rd1]; }";
        let inside = format!(".entry other() {{ {{ ret; }} {obstacle} }} {plain}");
        assert_eq!(early_kernels(&inside), ["plain"], "{obstacle}");
        let called = format!("{plain} .func helper() {{ {obstacle} }}");
        assert!(early_kernels(&called).is_empty(), "{obstacle}");
    }
    assert!(early_kernels(".const .u32 table; .entry k() { }").is_empty());
}

#[test]
fn strings_comments_and_declarations_neither_hide_nor_make_a_kernel() {
    let statements = r#".file 1 "/src/*/a.nc.cu" .entry later(); .global .b8 bytes[1] = {1};
        .entry first() { /* ld.global.nc } */ } .entry second() { ld.global.nc.u8 %r1, [bytes]; } // */"#;
    assert_eq!(early_kernels(statements), ["first"]);
    assert!(early_kernels(".entry cut() { ret;").is_empty());
}
