//! A temporary ROCm tree, whose tools note how they were called and hand the work to `sim`.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{
    CHECKOUT, ROCGDB_TESTS, read, rocgdb_tests, shared_cache, with, without_rocm, write,
    write_script,
};

pub struct Tree(tempfile::TempDir);

impl Tree {
    pub fn new() -> Self {
        let tree = Self(tempfile::tempdir().unwrap());
        let root = tree.0.path().display();
        let note = |tool: &str| format!("echo \"{tool} $*\" >> {root}/calls");
        let gdb = which::which("gdb").unwrap();
        let script = Path::new(CHECKOUT).join("src/targets/sim/files/gdb/start.py");
        let bytecode = concat!(env!("CARGO_TARGET_TMPDIR"), "/bytecode");
        let debugger = format!(
            "{}\nenv > {root}/environment\nROCR_VISIBLE_DEVICES=0 PYTHONPYCACHEPREFIX='{bytecode}' exec {} -iex 'set debug-file-directory' -ix '{}' -ix {root}/extra.py \"$@\"",
            note("rocgdb"),
            gdb.display(),
            script.display()
        );
        write(tree.path("extra.py"), "");
        write_script(tree.path("rocm/bin/rocgdb"), &debugger);
        // An object file holds its source's path, and linking builds that for `sim`.
        let compiler = format!(
            r#"{}
            while [ $# -gt 0 ]; do case $1 in
              --version) echo stand-in; exit;;
              -mllvm*) [ -e {root}/old-compiler ] && exit 1;;
              -MF) shift; : > "$1";;
              -o) shift; output=$1;;
              *.cpp) source=$1;;
              *.o) object=$1;;
            esac; shift; done
            if [ -n "$source" ]; then echo "$source" > "$output"; exit; fi
            if grep -q list-devices "$object"; then cp {root}/list-devices "$output"; exit; fi
            source=$(cat "$object")
            # The other tests have built the checkout's programs.
            twin='{CHECKOUT}'/programs/${{source##*/}}
            if cmp -s "$source" "$twin"; then source=$twin; fi
            '{ROCGDB_TESTS}' debug --target sim --cache-dir '{}' "$source" -- -batch \
              -ex "python import shutil; shutil.copy(gdb.current_progspace().filename, '$output')""#,
            note("amdclang++"),
            shared_cache().display()
        );
        write_script(tree.path("rocm/lib/llvm/bin/amdclang++"), &compiler);
        write_script(tree.path("list-devices"), &format!("cat {root}/devices"));
        write(
            tree.path("devices"),
            "device\t0000:4a:00\tgfx90a:sramecc+:xnack-\t64\t1\tMI210\ndevice\t0000:09:00\tgfx942\t64\t1\tMI300\n",
        );
        let mirage = format!(
            r#"case $1 in
              --version) cat {root}/emulator-name; exit;;
              --json) echo '["mi300x", "own"]'; exit;;
            esac
            {}
            [ $1 = run ] || exit 1
            until [ $1 = -- ]; do shift; done
            shift
            EMULATED_GPU=yes exec "$@""#,
            note("mirage")
        );
        write(tree.path("emulator-name"), "mirage 0.1.0\n");
        write_script(tree.path("rocm/bin/mirage"), &mirage);
        tree
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = with(
            rocgdb_tests(self.0.path()),
            &format!("--out out {arguments}"),
        );
        without_rocm(&mut command)
            .env_remove("ROCR_VISIBLE_DEVICES")
            .env_remove("HIP_VISIBLE_DEVICES")
            .env_remove("CUDA_VISIBLE_DEVICES")
            .env("GDBCASES_TARGET", "auto")
            .env("GDBCASES_CACHE_DIR", self.path("cache"))
            .env("GDBCASES_LOCK_DIR", self.path("locks"));
        command
    }

    /// Its paths are written from the tree's folder, with a newline before each variable.
    pub fn debuggers_environment(&self) -> String {
        let variables = read(self.path("environment"));
        format!("\n{variables}").replace(&*self.0.path().to_string_lossy(), "")
    }

    /// Makes the debugger give `answers` to the first questions that it is asked.
    pub fn debugger_answers(&self, answers: &str) {
        let real = self.path("rocm/bin/real-rocgdb");
        if !real.exists() {
            std::fs::rename(self.path("rocm/bin/rocgdb"), &real).unwrap();
        }
        write(
            self.path("answers"),
            &format!("<answers>\n{answers}\n</answers>\n"),
        );
        let script = format!(
            "case \"$*\" in *'show version'*) exec cat {};; esac\nexec {} \"$@\"",
            self.path("answers").display(),
            real.display()
        );
        write_script(self.path("rocm/bin/rocgdb"), &script);
    }

    pub fn calls(&self) -> String {
        read(self.path("calls")).replace(&*self.0.path().to_string_lossy(), "")
    }
}
