//! `textures`, and the texture packs that are made from its dumps.

use std::path::Path;
use std::{fs, io};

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
    for format in ["png", "dds", "ktx2"] {
        let sandbox = trace();
        sandbox.run(&format!("textures a.xtr -o pack/ui --format {format}"), 0);
        let (picture, warnings) = render_with(&sandbox, "pack");
        assert_eq!(([picture.at(4, 4), picture.at(20, 4)], &*warnings), ([RED, [255; 3]], ""));

        let name = format!("pack/ui/{LEFT}.{format}");
        let mut file = TextureFile::parse(
            &fs::read(sandbox.path(&name)).unwrap(),
            &texture(8, 8, TextureFormat::K8_8_8_8),
        )
        .unwrap();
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
    assert_holds(&warnings, &[LEFT, "not a PNG, DDS or KTX2 file"]);
    let refusal = sandbox.run("render a.xtr -o a.png --set texture_pack=nowhere", 2).err;
    assert_holds(&refusal, &["texture pack nowhere"]);
}

#[test]
fn every_file_that_is_left_out_is_named_with_its_cause() {
    let sandbox = trace();
    sandbox.run("textures a.xtr -o pack", 0);
    sandbox.write(&format!("pack/{LEFT}.dds"), "it wins over the PNG");
    sandbox.write(&format!("pack/{LEFT}.tga"), "");
    sandbox.write("pack/.git/HEAD", "");
    sandbox.write("pack/v1-1234-8x8-from-another-level.png", "");
    (0..26).for_each(|n| sandbox.write(&format!("pack/door{n}.png"), ""));
    let causes = [
        "door25.png",
        "does not start with v1-HASH",
        "does not end in .png",
        ".dds replaces the same texture",
        "not a PNG, DDS or KTX2 file",
    ];
    let warnings = render_with(&sandbox, "pack").1;
    assert_holds(&warnings, &causes);
    assert_eq!(warnings.matches("does not replace").count(), 29, "{warnings}");

    let checked = sandbox.run("textures a.xtr --check-pack pack", 1);
    assert_holds(&checked.out, &causes);
    assert_holds(&checked.out, &["DXT1.png: replaces v1-", "unused  pack"]);
    assert_holds(&checked.err, &["29 of 31 files"]);
    sandbox.write(&format!("resized/{}.png", LEFT.replace("8x8", "16x16")), "");
    assert_holds(
        &sandbox.run("textures a.xtr --check-pack resized", 1).out,
        &["original's size, 8x8"],
    );
}

/// Each is green on the left and blue on the right.
#[test]
fn what_imagemagick_writes_replaces_a_texture() {
    let sandbox = trace();
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/samples/imagemagick");
    for name in ["default.dds", "uncompressed.dds", "default.png"] {
        sandbox.write(
            &format!("{name}/{LEFT}.{}", &name[name.len() - 3..]),
            fs::read(samples.join(name)).unwrap(),
        );
        let (picture, warnings) = render_with(&sandbox, name);
        assert_eq!(
            ([picture.at(2, 4), picture.at(13, 4)], &*warnings),
            ([GREEN, BLUE], ""),
            "{name}"
        );
    }
}

#[test]
fn a_draw_leads_to_the_names_of_its_textures() {
    let sandbox = trace();
    let name_in = |draw| {
        sandbox.json(&format!("info a.xtr --json --draw {draw}"))["state"]["ps.tf0.dump"].clone()
    };
    assert_eq!(name_in(3)["value"], LEFT);
    assert_eq!(name_in(2)["value"], "none: a resolve wrote it");

    assert_holds(&sandbox.run("textures a.xtr -o one --draw 3", 0).out, &["ps.tf0  one", LEFT]);
    assert_eq!(fs::read_dir(sandbox.path("one")).unwrap().count(), 1);
    assert_holds(&sandbox.run("textures a.xtr -o one --draw 2", 0).out, &["not saved: a resolve"]);
    assert_holds(&sandbox.run("textures a.xtr -o one --draw 0", 2).err, &["samples no texture"]);
}

#[test]
fn every_file_is_saved_when_nobody_reads_the_list() {
    let (sandbox, (reader, writer)) = (trace(), io::pipe().unwrap());
    drop(reader);
    expect(sandbox.command("textures a.xtr -o dump").stdout(writer), 0);
    assert_eq!(fs::read_dir(sandbox.path("dump")).unwrap().count(), 2);
}
