//! `textures`, and the texture packs that are made from its dumps.

use std::fs;
use std::path::Path;

use xenos_emu_gpu::texture::file::TextureFile;

use crate::common::*;

const BLUE: [u8; 3] = [0, 0, 255];
/// The name of the left texture of [`trace`] under version 1 of the scheme.
const LEFT: &str = "v1-307f62af27243c86-8x8-8_8_8_8-bgr";

/// On the left, a red ARGB texture whose mips are grey. On the right, a white DXT1 one.
fn trace() -> Sandbox {
    let mut guest = Guest::new(32, 16);
    let argb = texture(8, 8, TextureFormat::K8_8_8_8).with_swizzle(swizzle("zyxw"));
    let left = guest.upload(argb.with_max_level(3), |level, _| match level {
        0 => [0, 0, 255, 255],
        _ => [99, 99, 99, 255],
    });
    let right = guest.upload(texture(8, 8, TextureFormat::Dxt1), |_, _| 0xFFFFu64.to_le_bytes());
    guest.clear(0, FAR);
    let resolved = guest.resolve_new(TextureFormat::K8_8_8_8);
    guest.show([0, 0, 32, 16], resolved);
    guest.show([0, 0, 16, 16], left);
    guest.show([16, 0, 16, 16], right);
    guest.present();
    let sandbox = Sandbox::new();
    sandbox.write("a.xtr", guest.stream().to_trace());
    sandbox
}

fn render_with(sandbox: &Sandbox, pack: &str) -> (Picture, String) {
    let printed = sandbox.run(&format!("render a.xtr -o a.png --set texture_pack={pack}"), 0);
    (sandbox.picture("a.png"), printed.err)
}

#[test]
fn a_dump_has_each_texture_once_with_its_mips_and_leaves_out_resolved_ones() {
    let sandbox = trace();
    let listed = sandbox.run("textures a.xtr -o dump", 0).out;
    assert_eq!(listed.lines().count(), 2, "{listed}");
    assert_holds(&listed, &[LEFT, "-8x8-DXT1.png"]);
    let sheet = sandbox.picture(&format!("dump/{LEFT}.png"));
    assert_eq!((sheet.width, sheet.height), (8 + 4 + 2 + 1, 8));
    assert_eq!([sheet.at(0, 0), sheet.at(14, 0)], [RED, [99; 3]]);
}

#[test]
fn a_dump_replaces_its_own_textures_until_it_is_edited() {
    for format in ["dds", "ktx2"] {
        let sandbox = trace();
        sandbox.run(&format!("textures a.xtr -o pack/ui --format {format}"), 0);
        let (picture, warnings) = render_with(&sandbox, "pack");
        assert_eq!(([picture.at(4, 4), picture.at(20, 4)], &*warnings), ([RED, [255; 3]], ""));

        let name = format!("pack/ui/{LEFT}.{format}");
        let mut file = TextureFile::parse(&fs::read(sandbox.path(&name)).unwrap()).unwrap();
        assert_eq!(file.levels.len(), 4);
        file.levels[0] = [0, 255, 0, 255].repeat(64);
        sandbox.write(&name, file.to_ktx2().unwrap());
        assert_eq!(render_with(&sandbox, "pack").0.at(4, 4), GREEN);
    }
}

/// The samples are 16x16: a DDS file of the old kind in DXT1, and a KTX2 file under Zstandard.
#[test]
fn a_stored_pack_of_version_1_replaces_textures_at_another_size() {
    let sandbox = trace();
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/samples/pack");
    for entry in fs::read_dir(samples).unwrap().map(Result::unwrap) {
        let name = format!("pack/{}", entry.file_name().display());
        sandbox.write(&name, fs::read(entry.path()).unwrap());
    }
    let (picture, _) = render_with(&sandbox, "pack");
    assert_eq!([3, 4, 16, 17].map(|x| picture.at(x, 0)), [BLUE, GREEN, RED, BLUE]);
}

#[test]
fn a_bad_file_is_a_warning_and_a_missing_folder_is_an_error() {
    let sandbox = trace();
    sandbox.write(&format!("pack/{LEFT}.dds"), "not a texture");
    let (picture, warnings) = render_with(&sandbox, "pack");
    assert_eq!(picture.at(4, 4), RED);
    assert_holds(&warnings, &[LEFT, "neither a DDS nor a KTX2 file"]);
    let refusal = sandbox.run("render a.xtr -o a.png --set texture_pack=nowhere", 2).err;
    assert_holds(&refusal, &["texture pack nowhere"]);
}
