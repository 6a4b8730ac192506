//! AMD's emulator, through `mirage`.

use super::installation::Installation;
use crate::targets::Emulator;
use crate::{Error, Result, files};

const PROFILES: [(&str, &str); 3] = [
    ("mi300x", "gfx942"),
    ("mi350x", "gfx950"),
    ("mi450x", "gfx1250"),
];

/// The profile and the architecture that `--emulate` means.
pub(super) fn profile(name: &str) -> Result<(&'static str, &'static str)> {
    let wanted = name.to_lowercase();
    let found = PROFILES.into_iter().find(|&(profile, architecture)| {
        [profile, profile.trim_end_matches('x'), architecture].contains(&wanted.as_str())
    });
    found.ok_or_else(|| {
        let known = PROFILES.map(|(profile, architecture)| format!("{profile} ({architecture})"));
        Error::Setup(format!(
            "--emulate {name} is unknown; the emulator has {}",
            known.join(", ")
        ))
    })
}

pub(super) fn find(name: &str, installation: &Installation) -> Result<Emulator> {
    let (profile, architecture) = profile(name)?;
    let description = installation
        .root
        .as_ref()
        .map(|root| root.join("share/therock/dist_info.json"));
    if let Some(path) = description.filter(|path| path.exists()) {
        let description: serde_json::Value = serde_json::from_str(&files::read_text(&path)?)
            .map_err(|error| Error::Setup(format!("{}: {error}", path.display())))?;
        if let Some(targets) = description["dist_amdgpu_targets"].as_str()
            && !targets
                .split([',', ';', ' '])
                .any(|target| target == architecture)
        {
            return Err(Error::Setup(format!(
                "this ROCm was built for {targets}, so it cannot emulate {architecture}"
            )));
        }
    }
    let missing = || {
        Error::Setup("--emulate needs mirage, which is neither in the ROCm tree nor on PATH".into())
    };
    Ok(Emulator {
        mirage: installation
            .environment
            .find("mirage")
            .ok_or_else(missing)?,
        profile: profile.into(),
    })
}
