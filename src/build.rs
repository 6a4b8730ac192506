//! Makes cargo notice new files in the folders that are embedded in the binary.

fn main() {
    for folder in ["programs", "snapshots", "src/targets"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
