//! Agents, queues and dispatches.

/// A GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Agent {
    /// Its number, as in a [`WaveId`](super::WaveId).
    pub id: u32,
    /// Its inferior, which the debugger names only when there are several.
    pub inferior: Option<u32>,
    /// Whether it runs the selected wave.
    pub current: bool,
    /// Whether the debugger supports it.
    pub debuggable: bool,
    /// Such as `gfx90a`.
    pub architecture: String,
    /// The device's name.
    pub name: String,
    /// Its place on the PCI bus.
    pub location: String,
}

/// A queue of work for an agent.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Queue {
    /// Its number.
    pub id: u32,
    /// Its inferior, which the debugger names only when there are several.
    pub inferior: Option<u32>,
    /// Whether it holds the selected wave's dispatch.
    pub current: bool,
    /// Its agent's number.
    pub agent: u32,
    /// Such as `HSA` or `DMA`.
    pub kind: String,
    /// The read index, which a DMA queue lacks.
    pub read: Option<u64>,
    /// The write index, which a DMA queue lacks.
    pub write: Option<u64>,
    /// Its size in bytes.
    pub size: u64,
}

/// A kernel launch that has not finished.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dispatch {
    /// Its number.
    pub id: u32,
    /// Its inferior, which the debugger names only when there are several.
    pub inferior: Option<u32>,
    /// Whether the selected wave belongs to it.
    pub current: bool,
    /// Its agent's number.
    pub agent: u32,
    /// The grid's size in work-items. Dimensions that are not printed are 1.
    pub grid: super::Dim3,
    /// A work-group's size in work-items.
    pub workgroup: super::Dim3,
    /// The kernel, as printed.
    pub kernel: String,
    /// Every cell of the row by its column's title, such as `Fence`.
    pub cells: std::collections::BTreeMap<String, String>,
}

impl Dispatch {
    /// The kernel, without its parameters.
    pub fn kernel_name(&self) -> &str {
        self.kernel.split('(').next().unwrap_or_default()
    }

    /// The cell under this title, or an empty string.
    pub fn cell(&self, title: &str) -> &str {
        self.cells.get(title).map_or("", String::as_str)
    }
}
