//! What AMD's architecture names imply.

use crate::machine::target::Device;
use crate::sys::error::{Error, Result};
use crate::sys::text::re;

/// Refuses what is no name. `hipcc` passes its arguments through a shell.
pub(super) fn check_name(name: &str) -> Result<()> {
    if re!(r"^gfx[A-Za-z0-9:+-]*$").is_match(name) {
        return Ok(());
    }
    Err(Error::Setup(format!(
        "{name:?} is no AMD GPU architecture; they look like gfx90a"
    )))
}

/// A variant, such as `gfx1250-strict`, is the same hardware as its plain sibling.
fn plain(processor: &str) -> &str {
    processor.split('-').next().unwrap_or(processor)
}

/// Whether code built for `name`, such as `gfx90a:xnack-` or `gfx11-generic`, suits `processor`.
pub(super) fn covers(name: &str, processor: &str) -> bool {
    // The families are those of LLVM's guide to the AMDGPU backend.
    match name.split(':').next().unwrap_or(name) {
        "gfx9-generic" => re!("^gfx90[02469c]$").is_match(plain(processor)),
        "gfx9-4-generic" => re!("^gfx9[45].$").is_match(plain(processor)),
        "gfx10-1-generic" => processor.starts_with("gfx101"),
        "gfx10-3-generic" => processor.starts_with("gfx103"),
        "gfx11-generic" => processor.starts_with("gfx11"),
        "gfx12-generic" => processor.starts_with("gfx120"),
        "gfx12-5-generic" => processor.starts_with("gfx125"),
        exact => exact == processor,
    }
}

/// Whether `device` loads code built for `name`. A feature that the name fixes must be the device's.
pub(super) fn runs_on(name: &str, device: &Device) -> bool {
    let mut fixed = name.split(':').skip(1);
    covers(name, &device.architecture)
        && fixed.all(|feature| device.features.iter().any(|own| own == feature))
}

/// Whether the kernel has one set of debug registers for all processes on this GPU. It has a set
/// for each on gfx90a, on gfx94x and gfx95x, and from gfx11 on (`kfd_dbg_is_per_vmid_supported`).
pub(super) fn debugs_one_process(processor: &str) -> bool {
    plain(processor) != "gfx90a" && re!("^gfx(90.|10..)$").is_match(plain(processor))
}

/// Whether the kernel gives this GPU's grid-wide barrier to a process that is being debugged. On
/// gfx1100 to gfx1103 it does not (`kfd_dbg_has_cwsr_workaround`).
pub(super) fn debugs_cooperative_kernels(processor: &str) -> bool {
    !re!("^gfx110[0-3]$").is_match(plain(processor))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kernels_rule_on_debugged_processes() {
        for processor in [
            "gfx900",
            "gfx908",
            "gfx90c",
            "gfx1010",
            "gfx1036",
            "gfx1036-strict",
        ] {
            assert!(debugs_one_process(processor), "{processor}");
        }
        for processor in ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1250"] {
            assert!(!debugs_one_process(processor), "{processor}");
        }
    }

    #[test]
    fn only_the_first_gfx11_lacks_cooperative_kernels() {
        assert!(!debugs_cooperative_kernels("gfx1103"));
        assert!(debugs_cooperative_kernels("gfx1151"));
    }

    #[test]
    fn a_generic_name_covers_its_family_alone() {
        assert!(covers("gfx11-generic", "gfx1151") && covers("gfx9-4-generic:xnack-", "gfx950"));
        assert!(!covers("gfx9-generic", "gfx90a") && !covers("gfx12-generic", "gfx1250"));
    }
}
