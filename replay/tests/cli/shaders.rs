//! `shaders`, Xenia's hashes, `TITLE.xsh` and the shader folders.

use std::fs;

use xenos_shader_xlate::ShaderHash;
use xenos_tools::assembler::xsh_file;

use crate::common::*;

const SHIPPED: &str = "4D5307E6.xsh";

/// Microcode with the three words that Microsoft's compiler appends.
fn compiled(text: &str) -> Vec<u32> {
    [xenos_tools::assemble(text).unwrap().words, vec![0x4E4A_0001, 2, 3]].concat()
}

/// Xenia's hash of [`compiled`] microcode, and the first release's.
fn hashes(text: &str) -> [String; 2] {
    let words = compiled(text);
    [&words[..], &words[..words.len() - 3]].map(|words| ShaderHash::of(words).to_string())
}

/// `scene.xtr` draws twice with a compiled [`FLAT_PS`], in red.
fn scene() -> Sandbox {
    let mut guest = Guest::new(64, 32);
    guest.shaders(QUAD_VS, FLAT_PS);
    let microcode = compiled(FLAT_PS);
    let header = [ShaderStage::Pixel as u32, microcode.len() as u32];
    guest.command(Opcode::ImLoadImmediate, &[&header[..], &microcode].concat());
    // Blended, so that no clear takes their place.
    guest.with(blend(BlendFactor::SrcAlpha, BlendFactor::Zero), |guest| {
        (0..2).for_each(|n| guest.fill([8 * n, 0, 8, 8], [1.0, 0.0, 0.0, 1.0]));
    });
    guest.present();
    let sandbox = Sandbox::new();
    sandbox.write("scene.xtr", guest.stream().to_trace());
    let shaders =
        [(ShaderStage::Vertex, compiled(QUAD_VS)), (ShaderStage::Pixel, compiled(TEXTURE_PS))];
    sandbox.write(SHIPPED, xsh_file(&shaders));
    sandbox
}

#[test]
fn a_shader_goes_by_xenias_hash_and_answers_to_its_old_one() {
    let (sandbox, [xenias, old]) = (scene(), hashes(FLAT_PS));
    assert_eq!(sandbox.json("info scene.xtr draws --json")[0]["pixel_shader"], xenias);
    for typed in [xenias.to_uppercase(), old] {
        assert_holds(
            &sandbox.run(&format!("disasm scene.xtr --shader {typed}"), 0).out,
            &[&xenias],
        );
        let listed = sandbox.json(&format!("shaders scene.xtr --json --shader {typed}"));
        assert_eq!(listed["shaders"].as_array().unwrap().len(), 1);
        assert_eq!(
            (&listed["shaders"][0]["shader"], &listed["shaders"][0]["draws"]),
            (&xenias.clone().into(), &2.into())
        );
    }
}

#[test]
fn shaders_counts_the_draws_of_each_stage_and_of_the_helper_passes() {
    let sandbox = scene();
    let listed = sandbox.json("shaders scene.xtr --json");
    assert_eq!((&listed["vertex"]["draws"], &listed["pixel"]["draws"]), (&2.into(), &2.into()));
    assert_holds(&sandbox.run("shaders scene.xtr", 0).out, &["resolve", "compute"]);
    assert_holds(&sandbox.run("shaders scene.xtr --shader xyz", 2).err, &["no draw runs"]);
    let blind = sandbox.run("shaders scene.xtr --set without=pipeline_executables", 0);
    assert_holds(&blind.err, &["only draws are counted"]);
}

#[test]
fn disasm_shows_the_ir_after_each_pass_or_after_one() {
    let sandbox = scene();
    assert_holds(
        &sandbox.run("disasm scene.xtr --ir", 0).out,
        &["# as built", "# after merge", "[Write] OpStore"],
    );
    let one = sandbox.run("disasm scene.xtr --stage pixel --ir=simplify", 0).out;
    assert_eq!((one.matches("# after").count(), one.contains("# as built")), (1, false));
}

#[test]
fn a_replacement_takes_either_hash_and_a_stale_one_is_reported() {
    let (sandbox, [xenias, old]) = (scene(), hashes(FLAT_PS));
    sandbox.run("render scene.xtr -o out.png --set shader_dump_folder=dump", 0);
    let names = fs::read_dir(sandbox.path("dump")).unwrap().map(|it| it.unwrap().file_name());
    let name =
        names.filter_map(|it| it.into_string().ok()).find(|it| it.starts_with(&xenias)).unwrap();
    let warning_for = |folder: &str, name: &str| {
        sandbox.write(&format!("{folder}/{name}"), "not SPIR-V!!");
        sandbox.run(&format!("render scene.xtr -o out.png --set shader_folder={folder}"), 0).err
    };
    // Only a file that is taken for the shader is read, and found to be no module.
    assert_holds(&warning_for("new", &name.to_uppercase()), &["; it is not used"]);
    assert_holds(&warning_for("old", &name.replace(&xenias, &old)), &["; it is not used"]);
    assert_holds(
        &warning_for("stale", &format!("{xenias}-0123456789abcdef.spv")),
        &["no longer matches", &name],
    );
    let vertex = fs::read_dir(sandbox.path("dump")).unwrap().map(|it| it.unwrap().path());
    let vertex = vertex.into_iter().find(|it| it.to_string_lossy().contains(&hashes(QUAD_VS)[1]));
    fs::copy(vertex.unwrap(), sandbox.path(&format!("new/{}", name.to_uppercase()))).unwrap();
    let refusal = sandbox.run("render scene.xtr -o out.png --set shader_folder=new", 0).err;
    assert_holds(&refusal, &["no Fragment entry point"]);
    assert_eq!(warning_for("other", &name.replace(&xenias, "0123456789abcdef")), "");
    assert_eq!(sandbox.picture("out.png").at(4, 4), RED);
}

#[test]
fn shipped_shaders_are_listed_and_stored() {
    let (sandbox, [vertex, pixel]) =
        (scene(), [QUAD_VS, TEXTURE_PS].map(|text| hashes(text)[0].clone()));
    assert_holds(&sandbox.run(&format!("disasm {SHIPPED}"), 0).out, &[&vertex, &pixel, "tfetch2D"]);
    assert_holds(
        &sandbox.run(&format!("disasm {SHIPPED} --spirv --stage pixel"), 0).out,
        &["OpImageSample"],
    );
    let listed = sandbox.json(&format!("shaders {SHIPPED} --json --cache-dir cache"));
    let names =
        listed["shaders"].as_array().unwrap().iter().map(|it| it["shader"].as_str().unwrap());
    assert_eq!(Vec::from_iter(names.map(|name| name == vertex || name == pixel)), [true; 2]);
    assert!(sandbox.path("cache/4D5307E6/pipelines.xvks").metadata().unwrap().len() > 0);

    fs::rename(sandbox.path(SHIPPED), sandbox.path("halo.xsh")).unwrap();
    assert_holds(&sandbox.run("shaders halo.xsh --cache-dir cache", 2).err, &["--title"]);
    sandbox.run("shaders halo.xsh --cache-dir cache --title 1", 0);
    assert!(sandbox.path("cache/00000001/pipelines.xvks").exists());
}

#[test]
fn damaged_storage_gives_what_is_whole_and_another_file_is_refused() {
    let sandbox = scene();
    let whole = fs::read(sandbox.path(SHIPPED)).unwrap();
    sandbox.write(SHIPPED, &whole[..whole.len() - 2]);
    let printed = sandbox.run(&format!("disasm {SHIPPED}"), 0);
    assert_eq!(printed.out.matches(" shader ").count(), 1);
    assert_holds(&printed.err, &["warning", "damaged"]);
    sandbox.write(SHIPPED, "XEPS....");
    assert_holds(
        &sandbox.run(&format!("shaders {SHIPPED}"), 2).err,
        &["not Xenia's shader storage"],
    );
}
