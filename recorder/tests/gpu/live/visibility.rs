//! Visibility queries, and the draws that depend on them.

use super::machine::Machine;
use crate::common::*;

const MEASURED: &str = "visibility_queries=measured";
const FLAG: u32 = 0x100;
const COUNTS: u32 = 0x1000;
/// Each query, the depth of its survey, its `RB_HIZCONTROL`, and whether it sees past 0.5.
const SURVEYS: [(u32, Option<f32>, u32, bool); 6] = [
    (0, Some(0.25), 0x2, true),
    (1, Some(0.75), 0x2, false),
    (33, Some(0.75), 0x0, true),
    (34, Some(0.25), 0x12, false),
    (35, Some(0.75), 0x12, true),
    (63, None, 0x2, false),
];

fn sample_counts(guest: &mut Guest, address: u32) {
    guest.set_words(index::RB_SAMPLE_COUNT_ADDR, &[address]);
    guest.command(Opcode::EventWriteZpd, &[21]);
}

/// Draws a wall, the surveys in red, and then a green cell for each query and one more.
fn scene() -> Guest {
    let mut guest = Guest::new(64, 8);
    guest.clear(0, FAR);
    guest.set(depth_test(CompareFunction::LessEqual));
    sample_counts(&mut guest, COUNTS + 32);
    guest.fill(guest.whole(), [0.0, 0.0, 1.0, 1.0]);
    for (query, depth, hierarchy, _) in SURVEYS {
        guest.set(RbHizControl::from(hierarchy));
        guest.command(Opcode::VizQuery, &[query]);
        let survey = PaScVizQuery::new().with_viz_query_ena(true).with_viz_query_id(query);
        guest.with(survey.with_kill_pix_post_hi_z(true), |guest| {
            depth.into_iter().for_each(|it| guest.fill_at(guest.whole(), it, [1.0, 0.0, 0.0, 1.0]));
        });
        guest.command(Opcode::VizQuery, &[query | FLAG]);
    }
    sample_counts(&mut guest, COUNTS);
    guest.ps_constants(0, &[[0.0, 1.0, 0.0, 1.0]]);
    // The last has never begun.
    for (cell, query) in (0..).zip(SURVEYS.map(|it| it.0).into_iter().chain([7])) {
        // It would be behind a survey that wrote depth.
        guest.place([8 * cell, 0, 8, 8], 0.4);
        let strip = VgtDrawInitiator::new()
            .with_prim_type(PrimitiveType::TriangleStrip)
            .with_source_select(SourceSelect::AutoIndex);
        guest.command(Opcode::DrawIndx, &[query | FLAG, strip.with_num_indices(4).into()]);
    }
    guest.present();
    guest
}

#[test]
fn a_draw_is_left_out_only_if_its_measured_query_saw_nothing() {
    for settings in [
        &[MEASURED, "memo=verify"][..],
        &[MEASURED, "scale=2"],
        &[MEASURED, "edram=interlock"],
        &[],
    ] {
        if settings.contains(&"edram=interlock") && !has_interlock() {
            continue;
        }
        let frame = render_with(&scene(), settings);
        let scale = frame.height / 8;
        for (cell, is_seen) in (0..).zip(SURVEYS.map(|it| it.3).into_iter().chain([true])) {
            let color = if is_seen || settings.is_empty() { [0, 255, 0] } else { [0, 0, 255] };
            frame.assert_rect([8 * cell + 1, 1, 6, 6].map(|it| it * scale), color, 0);
        }
        let [end, begin] = [16, 48].map(|offset| frame.word(COUNTS + offset).swap_bytes());
        assert_eq!(end - begin, 64 * 8, "an occlusion query counts no survey");
    }
}

#[test]
fn the_status_registers_have_the_answers_by_the_next_fence() {
    for threads in ["threads=on", "threads=off"] {
        let mut machine = Machine::new(&[MEASURED, threads]);
        machine.run(scene().stream());
        machine.drain();
        for (query, _, _, is_seen) in SURVEYS {
            let status =
                machine.backend.read_register(index::PA_SC_VIZ_QUERY_STATUS_0 + query / 32);
            assert_eq!(status >> (query % 32) & 1 != 0, is_seen, "query {query}");
        }
    }
}
