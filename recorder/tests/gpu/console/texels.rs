//! Which bits of a texel each component reads.

use crate::common::*;

/// The x, y, z and w that a fetch gives of a texture whose blocks are all the same.
fn fetched(format: TextureFormat, block: &[u8], settings: &[&str]) -> [u8; 4] {
    let mut g = Guest::new(80, 32);
    let texture = g.upload(texture(32, 32, format), |_, _| block);
    g.show([0, 0, 40, 32], texture);
    g.show([40, 0, 40, 32], texture.with_swizzle(swizzle("wwww")));
    g.present();
    let frame = render_with(&g, settings);
    let [x, y, z] = frame.pixel(8, 8);
    [x, y, z, frame.pixel(48, 8)[0]]
}

#[test]
fn two_components_read_as_xyxy_and_three_as_xyzx() {
    use TextureFormat::*;
    for settings in [&[][..], &["without=view_swizzle"]] {
        assert_eq!(fetched(K8_8, &[10, 20], settings), [10, 20, 10, 20]);
        assert_eq!(fetched(Ctx1, &[20, 10, 0, 0, 0, 0, 0, 0], settings), [10, 20, 10, 20]);
        assert_eq!(fetched(K5_6_5, &[0x1F, 0], settings), [255, 0, 0, 255]);
        assert_eq!(fetched(K10_11_11, &[0xFF, 7, 0, 0], settings), [255, 0, 0, 255]);
    }
}

#[test]
fn a_one_bit_texel_has_x_in_its_lowest_bit() {
    assert_eq!(fetched(TextureFormat::Dxt3AAs1_1_1_1, &[0x33; 8], &[]), [255, 255, 0, 0]);
}
