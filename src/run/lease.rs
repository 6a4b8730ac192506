use crate::targets::{Device, DevicePool};
use crate::{Gpus, Result};

/// Held until dropped, or until this process dies.
pub(crate) struct Lease;
impl Lease {
    /// Blocks until the devices are free. Too few in the pool is an `Error::Unsupported`.
    pub fn acquire(pool: &DevicePool, gpus: Gpus) -> Result<Self> {
        todo!()
    }
    pub fn devices(&self) -> &[Device] {
        todo!()
    }
}
