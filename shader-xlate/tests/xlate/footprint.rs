//! Which bytes of its buffers a range of vertices uses.

use xenos_emu_gpu::memory::GuestRange;

use crate::*;

const BUFFER: GuestRange = GuestRange { start: 0x1000, end: 0x2000 };
const FETCH: &str = "vfetch r1, r0.x, vf95, format=37, stride=4";

/// The offsets in the buffer that vertices 10 to 12 read.
fn read(text: &str) -> [u32; 2] {
    let range = vertex(text).footprint().read_range(95, BUFFER, &(10..=12));
    [range.start, range.end].map(|address| address - BUFFER.start)
}

#[test]
fn fetches_by_the_vertex_index_read_only_their_vertices() {
    assert_eq!(read(FETCH), [160, 200]);
    let mini = "vfetch_mini r0, r0.x, vf95, format=37, offset=2";
    assert_eq!(read(&format!("{FETCH}; {mini}")), [160, 208]);
}

#[test]
fn a_computed_index_may_read_the_whole_buffer() {
    assert_eq!(read(&format!("add r0.x, r0.x, c0.x; {FETCH}")), [0, 0x1000]);
    assert_eq!(read(&FETCH.replace("r0.x", "r0.y")), [0, 0x1000]);
    assert_eq!(read(&format!("loop i0; {FETCH}; add r0.x, r0.x, c0.x; endloop i0")), [0, 0x1000]);
}
