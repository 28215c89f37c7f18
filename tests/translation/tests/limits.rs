//! What the translator refuses, and modules that are built to exhaust or to mislead it.

use pi_program::Module;
use pi_program::translate::Target;
use pi_translation_tests::compilers::{HOST, compile};
use pi_translation_tests::tools::{assemble, opencl_c};

fn translate(module: &[u8]) -> pi_program::Result<String> {
    let module = Module::parse(module)?.prepare()?;
    Ok(module.to_source(Target::Host)?.0)
}

/// A module whose kernel has `body`. The `globals` may use `%uint` and `%1u`, and define functions.
fn module(modes: &str, globals: &str, body: &str) -> Vec<u8> {
    assemble(&format!(
        "OpEntryPoint Kernel %test \"test\"\n{modes}
         %void = OpTypeVoid\n%Test = OpTypeFunction %void
         %uint = OpTypeInt 32 0\n%1u = OpConstant %uint 1\n{globals}
         %test = OpFunction %void None %Test\n%entry = OpLabel\n{body}\nOpReturn\nOpFunctionEnd"
    ))
}

#[track_caller]
fn assert_refused(module: &[u8], cause: &str) {
    let error = translate(module).map(drop).unwrap_err().to_string();
    assert!(error.contains(cause), "{error}");
}

#[test]
fn what_is_not_translated_is_refused_by_name() {
    let odd = "%odd = OpTypeInt 24 0";
    assert_refused(&module("", odd, "%x = OpUConvert %odd %1u"), "24-bit");
    assert_refused(&module("", "", "OpKill"), "OpKill");
    let recursion = "%x = OpFunctionCall %void %test";
    assert_refused(&module("", "", recursion), "recursion");
    let mode = "OpExecutionMode %test SubgroupSize 4";
    assert_refused(&module(mode, "", ""), "sub-groups of 4");
    let barrier = "OpControlBarrier %1u %1u %1u";
    assert_refused(&module("", "", barrier), "the scope Device");
}

#[test]
fn a_local_variable_may_start_undefined_and_in_no_other_way() {
    let starting_as = |part: &str| {
        let globals = format!(
            "%Inner = OpTypeStruct %uint\n%Outer = OpTypeStruct %Inner %uint
             %Local = OpTypePointer Workgroup %Outer\n%any = OpUndef %uint
             %inner = OpConstantComposite %Inner {part}
             %outer = OpConstantComposite %Outer %inner %any
             %shared = OpVariable %Local Workgroup %outer"
        );
        module("", &globals, "%x = OpLoad %Outer %shared")
    };
    translate(&starting_as("%any")).unwrap();
    assert_refused(&starting_as("%1u"), "with an initialiser");
}

#[test]
fn a_struct_may_hold_an_event() {
    let globals = "%Event = OpTypeEvent\n%Holder = OpTypeStruct %Event
                   %Private = OpTypePointer Function %Holder";
    let body = "%held = OpVariable %Private Function\n%x = OpLoad %Holder %held";
    compile(&translate(&module("", globals, body)).unwrap(), HOST).unwrap();
}

#[test]
fn only_a_loop_with_two_entries_goes_through_the_switch() {
    let goes_through = |entry: &str| {
        let body = format!(
            "{entry}\n%top = OpLabel\nOpBranch %middle
             %middle = OpLabel\nOpBranchConditional %any %top %end\n%end = OpLabel"
        );
        let module = module("", "%bool = OpTypeBool\n%any = OpUndef %bool", &body);
        translate(&module).unwrap().contains("goto tangle0")
    };
    assert!(goes_through("OpBranchConditional %any %top %middle"));
    assert!(!goes_through("OpBranch %top"));
}

#[test]
fn a_constant_that_doubles_at_each_level_is_refused() {
    let mut globals = "%T0 = OpTypeStruct %uint\n%c0 = OpConstantComposite %T0 %1u\n".to_owned();
    for (inner, outer) in (0..36).zip(1..) {
        globals += &format!(
            "%T{outer} = OpTypeStruct %T{inner} %T{inner}
             %c{outer} = OpConstantComposite %T{outer} %c{inner} %c{inner}\n"
        );
    }
    let module = module("", &globals, "%x = OpCopyObject %T36 %c36");
    assert_refused(&module, "the limit for its size");
}

#[test]
fn deep_calls_that_double_at_each_level_give_source_in_proportion() {
    let function = |level, body: &str| {
        let head = format!("%f{level} = OpFunction %void None %Test\n%b{level} = OpLabel");
        format!("{head}\n{body}\nOpReturn\nOpFunctionEnd\n")
    };
    let mut functions = function(0, "");
    for (inner, outer) in (0..4000).zip(1..) {
        let call = |name| format!("%{name}{outer} = OpFunctionCall %void %f{inner}\n");
        functions += &function(outer, &(call("x") + &call("y")));
    }
    let module = module("", &functions, "%x = OpFunctionCall %void %f4000");
    assert!(translate(&module).unwrap().len() < 4 * module.len());
}

#[test]
fn text_from_the_module_stays_text() {
    let source = r#"
        global int table __asm__("v\"; INJECTED;\n#error") = 1;
        kernel void test(global int *out) __asm__("k*/\n#error\n\\");
        kernel void test(global int *out) {
          printf("\"); INJECTED; (\"%d ??/\n#error %s\\", table++, "\" INJECTED;");
        }"#;
    let translation = translate(&opencl_c(source, "-O2").unwrap()).unwrap();
    let body = translation.strip_prefix(Target::Host.prelude()).unwrap();
    assert!(body.contains("INJECTED") && !body.contains("INJECTED;") && !body.contains("#error"));
    compile(&translation, HOST).unwrap();
}
