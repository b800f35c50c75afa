#[inline(always)]
pub fn fill() -> &'static [u8] {
    vec![1; 30 << 20].leak()
}
