//! `bench --live`.

use xenos_tools::prelude::*;

use crate::common::*;

/// Each stripe shows the same texel, which the guest has rewritten since the stripe before.
#[test]
fn a_live_guest_waits_before_it_rewrites_what_a_draw_reads() {
    let (sandbox, mut guest) = (Sandbox::with_trace(), Guest::new(8, 8));
    let swatch = guest.reserve(texture(1, 1, TextureFormat::K8_8_8_8));
    guest.clear(0, FAR);
    for x in 0..8 {
        guest.paint(swatch, |_, _| [30 * x as u8, 0, 0, 255]);
        guest.show([x, 0, 1, 8], swatch);
    }
    guest.present();
    sandbox.write("stripes.xtr", guest.stream().to_trace());

    let figures = sandbox.json("bench stripes.xtr --live --repeat 2 --json -o last.png");
    assert_eq!((&figures["live"], &figures["draws_per_frame"]), (&true.into(), &10.0.into()));
    assert!(figures["faults_per_frame"].as_f64().unwrap() >= 8.0);
    let picture = sandbox.picture("last.png");
    (0..8).for_each(|x| assert_eq!(picture.at(x, 0), [30 * x as u8, 0, 0]));
}
