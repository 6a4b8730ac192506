//! Tells a GPU test that is skipped because something is broken from one that does not apply.

use crate::sys::text::re;

/// Whether `result` says that a `require` found no working GPU, HIP compiler or debugger. Every
/// other gate, such as that for Fortran offloading, guards something optional.
pub(super) fn is_refusal_of_gpu(result: &str) -> bool {
    let Some(requirement) = result.strip_prefix("require failed: ") else {
        return false;
    };
    let is_hip_gate = re!(r"^allow_hip(cc)?_tests\b").is_match(requirement);
    let is_meant = re!(r"\((remote debugging|target platform .*)\)$").is_match(requirement);
    let names_a_fault = re!(r"(?i) \(.*(compile hip|hip compiler|no suitable amdgpu|amd-dbgapi)");
    (is_hip_gate && !is_meant) || names_a_fault.is_match(requirement)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_broken_gpu_or_hip_compiler_is_a_refusal() {
        for (requirement, is_refusal) in [
            ("allow_hip_tests", true),
            ("allow_hipcc_tests (failed to compile hip program)", true),
            (
                "allow_omp_offload_tests (no suitable amdgpu targets found)",
                true,
            ),
            ("allow_hip_tests (remote debugging)", false),
            ("allow_hipcc_tests (target platform is not Linux)", false),
            (
                "allow_omp_offload_fortran_tests (no Fortran compiler)",
                false,
            ),
            (
                "allow_omp_offload_tests (failed to compile a region)",
                false,
            ),
            ("allow_python_tests", false),
            ("hip_devices_support_debug_multi_process", false),
        ] {
            let result = format!("require failed: {requirement}");
            assert_eq!(super::is_refusal_of_gpu(&result), is_refusal, "{result}");
        }
    }
}
