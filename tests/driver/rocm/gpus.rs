//! Which GPUs are leased, and under which locks.

use std::os::unix::fs::PermissionsExt;

use super::tree::Tree;
use crate::support::{assert_contains, assert_lacks, expect_exit, write, write_script};

const MI300: &str = "device\t0000:4a:00\tgfx942:xnack-\t64\t1\tBig card\n";
const INTEGRATED: &str = "device\t0000:0e:00\tgfx1036\t64\t0\tIntegrated\n";

impl Tree {
    /// A runtime that prints `list` if its variables, joined by `/` in the order ROCR, HIP, CUDA,
    /// are `values`. It fails under any others.
    fn runtime_lists(&self, lists: &[(&str, &str)]) {
        let mut script =
            "case $ROCR_VISIBLE_DEVICES/$HIP_VISIBLE_DEVICES/$CUDA_VISIBLE_DEVICES in\n".to_owned();
        for (values, list) in lists {
            script += &format!("{values}) printf '{list}';;\n");
        }
        write_script(
            self.path("list-devices"),
            &format!("{script}*) exit 1;; esac"),
        );
    }

    fn doctor(&self, variables: &[(&str, &str)]) -> String {
        let mut command = self.command("doctor --rocm-path rocm");
        let text = expect_exit(command.envs(variables.iter().copied()), 0);
        text.split("\ncuda: ").next().unwrap().into()
    }

    fn device_locks(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.path("locks")).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.filter(|name| name.starts_with("gpu-")).collect()
    }
}

#[test]
fn the_runtime_reads_the_users_variables() {
    let tree = Tree::new();
    let first = format!("{MI300}uuid\t000000000000000a\n");
    let second = "device\t0000:4b:00\tgfx942\t64\t1\tSecond card\nuuid\t000000000000000b\n";
    tree.runtime_lists(&[
        ("//", &format!("a warning\n{first}{second}")),
        ("/GPU-000000000000000b/* | /1,-1/ | //1,", second),
        ("GPU-000000000000000b//", second),
    ]);
    for variables in [
        &[
            ("HIP_VISIBLE_DEVICES", "GPU-000000000000000b"),
            ("CUDA_VISIBLE_DEVICES", "0"),
        ][..],
        &[("HIP_VISIBLE_DEVICES", "1,-1")],
        &[("CUDA_VISIBLE_DEVICES", "1,")],
    ] {
        let text = tree.doctor(variables);
        assert_contains(&text, "GPU-000000000000000b: Second card");
        assert_lacks(&text, "Big card");
    }

    let mut run = tree.command("--rocm-path rocm --tests deep-stack");
    expect_exit(run.env("CUDA_VISIBLE_DEVICES", "1,"), 0);
    let environment = tree.debuggers_environment();
    assert_contains(
        &environment,
        "\nROCR_VISIBLE_DEVICES=GPU-000000000000000b\n",
    );
    assert_lacks(&environment, "CUDA_VISIBLE_DEVICES");
    assert_eq!(
        tree.device_locks(),
        ["gpu-0000:4b:00-GPU-000000000000000b.0"]
    );
}

#[test]
fn a_task_of_slurm_keeps_to_its_gpu_and_its_lock_however_that_is_numbered() {
    let second = MI300.replace("4a", "4b");
    let both = format!("{MI300}{second}");
    let sees_both = [("//", &*both), ("1//", &*second)];
    // Where a cgroup hides the other GPU, the task's own is number 0.
    let sees_its_own = [("// | 0//", &*second)];
    for (number, lists) in [("1", &sees_both[..]), ("0", &sees_its_own)] {
        let tree = Tree::new();
        tree.runtime_lists(lists);
        let mut run = tree.command("--rocm-path rocm --tests deep-stack");
        run.envs([
            ("SLURM_JOB_ID", "7"),
            ("SLURM_JOB_GPUS", "1"),
            ("ROCR_VISIBLE_DEVICES", number),
            ("CUDA_VISIBLE_DEVICES", number),
            ("GPU_DEVICE_ORDINAL", number),
        ]);
        expect_exit(run, 0);
        let environment = tree.debuggers_environment();
        assert_contains(&environment, &format!("\nROCR_VISIBLE_DEVICES={number}\n"));
        assert_lacks(&environment, "CUDA_VISIBLE_DEVICES");
        assert_lacks(&environment, "GPU_DEVICE_ORDINAL");
        assert_eq!(tree.device_locks(), ["gpu-0000:4b:00.0"]);
    }
}

#[test]
fn an_empty_selection_leaves_no_gpu() {
    let tree = Tree::new();
    for variable in ["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"] {
        let mut run = tree.command("--rocm-path rocm --tests deep-stack");
        let text = expect_exit(run.env(variable, ""), 2);
        assert_contains(&text, &format!("{variable} is set, and names none"));
    }
}

#[test]
fn a_refusal_of_amd_dbgapi_is_the_machines_fault() {
    let tree = Tree::new();
    let warning = "warning: At least one agent is busy";
    let warn_at = |event: &str| {
        let write_it = format!("gdb.write('{warning}\\n', gdb.STDERR)");
        let script = format!("gdb.events.{event}.connect(lambda _: {write_it})");
        write(tree.path("extra.py"), &script);
        tree.command("--rocm-path rocm --tests deep-stack")
    };
    assert_contains(&expect_exit(warn_at("new_thread"), 2), warning);

    // The questions at start-up set no breakpoint, so only the case meets this one.
    assert_contains(&expect_exit(warn_at("breakpoint_modified"), 1), warning);
    let sum = crate::support::read(tree.path("out/gdb.sum"));
    assert_contains(&sum, "\nUNRESOLVED: gdb.rocm/deep-stack.exp");
    assert_lacks(&sum, "\nFAIL: ");
}

#[test]
fn a_partition_has_one_lock_however_it_is_selected() {
    let tree = Tree::new();
    tree.runtime_lists(&[("//", &MI300.repeat(2)), ("1// | /1/", MI300)]);
    for variable in ["ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"] {
        let mut run = tree.command("--rocm-path rocm --tests deep-stack");
        expect_exit(run.env(variable, "1"), 0);
        assert_eq!(tree.device_locks(), ["gpu-0000:4a:00.1"]);
    }
    // On NFS, the next user must be able to open it for writing.
    let lock = tree.path("locks/gpu-0000:4a:00.1").metadata().unwrap();
    assert_eq!(lock.permissions().mode() & 0o777, 0o666);
}

#[test]
fn gpus_that_cannot_run_a_case_are_left_out_and_named() {
    let tree = Tree::new();
    write(tree.path("devices"), &format!("{INTEGRATED}{MI300}"));
    let left_out = "GPU 0 (Integrated, gfx1036) is left out:";
    let text = tree.doctor(&[("HCC_AMDGPU_TARGET", "gfx9-4-generic")]);
    assert_contains(
        &text,
        &format!("{left_out} the programs are built for gfx9-4-generic"),
    );
    let text = tree.doctor(&[("HCC_AMDGPU_TARGET", "gfx1036,gfx942:xnack+")]);
    assert_contains(&text, "GPU 1 (Big card, gfx942:xnack-) is left out");

    let unsupported = format!("{left_out} the debugger does not support it");
    tree.debugger_answers("GNU gdb 16.3\ninfo lanes\nset architecture amdgcn:gfx942");
    assert_contains(&tree.doctor(&[]), &unsupported);

    tree.debugger_answers("GNU gdb 16.3\ninfo lanes");
    let warning = "warning: os_agent_id 7 (`Integrated'): architecture gfx1036 not supported.";
    write(
        tree.path("extra.py"),
        &format!(
            "gdb.events.new_thread.connect(lambda _: gdb.write(\"{warning}\\n\", gdb.STDERR))"
        ),
    );
    let text = tree.doctor(&[]);
    assert_contains(&text, &unsupported);
    assert_lacks(&text, "0: Integrated");

    // The build behind the launcher script has come to know the GPU.
    write(tree.path("extra.py"), "");
    assert_lacks(&tree.doctor(&[]), &unsupported);
}

#[test]
fn a_hidden_gpu_that_debugs_one_process_makes_cases_take_turns() {
    let tree = Tree::new();
    let two = format!("{MI300}{}", MI300.replace("4a", "4b"));
    tree.runtime_lists(&[
        ("//", &format!("{two}{INTEGRATED}")),
        ("0,1// | 0// | 1//", &two),
    ]);
    let visible = ("ROCR_VISIBLE_DEVICES", "0,1");
    assert_contains(
        &tree.doctor(&[visible]),
        "one at a time, since a machine with a gfx1036",
    );

    // At a stop its case holds the lease, and the debugger tries to join it as another case would.
    let (machine, outcome) = (tree.path("locks/machine"), tree.path("outcome"));
    let script = format!(
        "import os\ngdb.events.stop.connect(lambda _: os.system('flock --shared -n {} true; echo $? > {}'))",
        machine.display(),
        outcome.display()
    );
    write(tree.path("extra.py"), &script);
    let could_join = || {
        let mut run = tree.command("--rocm-path rocm --tests deep-stack");
        expect_exit(run.env(visible.0, visible.1), 0);
        crate::support::read(&outcome) == "0\n"
    };
    assert!(!could_join());
    std::fs::remove_dir_all(tree.path("cache")).unwrap();
    tree.runtime_lists(&[("*", &two)]);
    assert!(could_join());
}

#[test]
fn without_a_gpu_a_case_that_needs_one_is_unsupported_and_the_run_is_not_green() {
    let tree = Tree::new();
    write_script(
        tree.path("list-devices"),
        "echo 'no ROCm-capable device' >&2; exit 1",
    );
    let text = expect_exit(tree.command("--rocm-path rocm --tests deep-stack"), 2);
    assert_contains(&text, "Target rocm (no GPU;");
    assert_contains(&text, "There is no usable GPU, and some cases need one");
    let sum = crate::support::read(tree.path("out/gdb.sum"));
    assert_contains(
        &sum,
        "\nUNSUPPORTED: gdb.rocm/deep-stack.exp: require failed \
         (no usable GPU: asking the runtime failed [exit status: 1]: no ROCm-capable device)\n",
    );
    assert_lacks(&tree.calls(), "deep-stack.cpp");
    assert_contains(
        &expect_exit(tree.command("doctor --rocm-path rocm"), 2),
        "rocm: not ready",
    );
}

#[test]
fn a_run_that_loses_its_gpu_cases_is_not_green_though_the_others_pass() {
    let tree = Tree::new();
    write_script(tree.path("list-devices"), "exit 1");
    tree.debugger_answers("GNU gdb 18.1\ninfo lanes\nset amdgpu precise-memory");
    let setting = r#"
class Setting(gdb.Parameter):
    def get_show_string(self, value):
        return f"AMDGPU precise memory access reporting is {value} (currently disabled)."

for verb in "set", "show":
    gdb.Command(f"{verb} amdgpu", gdb.COMMAND_NONE, prefix=True)
Setting("amdgpu precise-memory", gdb.COMMAND_NONE, gdb.PARAM_BOOLEAN)"#;
    write(tree.path("extra.py"), setting);
    let alone = "--rocm-path rocm --tests precise-memory-fork";
    expect_exit(tree.command(alone), 0);

    let text = expect_exit(tree.command(&format!("{alone} deep-stack")), 2);
    assert_contains(&text, "There is no usable GPU, and some cases need one");
    let sum = crate::support::read(tree.path("out/gdb.sum"));
    assert_contains(
        &sum,
        "\nPASS: gdb.rocm/precise-memory-fork.exp: it is on in the child",
    );
    assert_contains(&sum, "\nUNSUPPORTED: gdb.rocm/deep-stack.exp");
    assert_lacks(&sum, "\nFAIL: ");
}
