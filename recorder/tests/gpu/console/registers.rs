//! Registers that a guest leaves alone.

use xenos_tools::stream::Step;

use super::RED;
use crate::common::*;

#[test]
fn a_guest_need_not_write_the_screen_scissor_the_greatest_index_or_the_sample_mask() {
    let mut g = Guest::new(80, 32);
    let mut start = g.take_stream();
    let untouched = [index::PA_SC_SCREEN_SCISSOR_BR, index::VGT_MAX_VTX_INDX, index::PA_SC_AA_MASK];
    start
        .steps
        .retain(|step| !matches!(step, Step::Packet(words) if untouched.contains(&words[0])));
    for step in start.steps {
        match step {
            Step::Packet(words) => g.packet(&words),
            Step::Memory { address, bytes } => g.write(address, &bytes),
            _ => unreachable!("a new guest only writes registers and memory"),
        }
    }
    g.fill(g.whole(), RED);
    g.present();
    render(&g).assert_rect(g.whole(), [255, 0, 0], 0);
}

#[test]
fn the_fence_of_early_builds_of_direct3d_lands() {
    let mut g = Guest::new(8, 8);
    let address = g.put(&[0; 4]);
    g.command(Opcode::EventWriteCfl, &[4, address | Endian::Swap8In32 as u32, 77]);
    g.present();
    assert_eq!(render(&g).word(address), 77);
}
