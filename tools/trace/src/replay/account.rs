//! The number under which a thread's ledger keeps the sums of one method.

#[derive(Clone, Copy)]
pub struct AccountId(pub(super) u32);

impl AccountId {
    /// Accounts are numbered from 0 as they are added.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}
