//! Visibility queries: the draws that feed one, and those that run only if it saw something.
//!
//! They only let the hardware skip draws, so unless they are measured, each answers "visible".

use super::Decoder;
use crate::record::{Indices, Record, Visibility};
use crate::registers::*;
use crate::types::{CompareFunction, EdramMode};

const EVENT_QUERY_START: u32 = 7;
const EVENT_QUERY_END: u32 = 8;

register! {
    /// Names a query. With the flag, a draw depends on it, and a `VIZ_QUERY` packet ends it.
    QueryToken {
        #[bits(6)] pub query: u8,
        #[bits(2)] __: u32,
        pub flag: bool,
        #[bits(23)] __: u32,
    }
}

impl Decoder {
    pub(super) fn visibility_query(&mut self, [token]: [u32; 1]) {
        let token = QueryToken::from(token);
        let query = token.query();
        if !token.flag() {
            self.event(EVENT_QUERY_START);
            return self.push_visibility(Visibility::Begin(query));
        }
        self.event(EVENT_QUERY_END);
        // Packets that read the status cannot wait for the GPU, and always find "visible".
        let status = index::PA_SC_VIZ_QUERY_STATUS_0 + u32::from(query / 32);
        let registers = &mut self.state.registers;
        registers.set_word(status, registers.word(status) | 1 << (query % 32));
        if !self.measurements.visibility {
            self.unreported.add(status);
        }
        self.push_visibility(Visibility::End(query));
    }

    fn push_visibility(&mut self, step: Visibility) {
        if self.measurements.visibility {
            self.batch.records.push(Record::Visibility(step));
        }
    }

    /// A draw that feeds a query, or depends on one.
    #[inline(never)]
    pub(super) fn draw_with_query(
        &mut self,
        token: QueryToken,
        initiator: VgtDrawInitiator,
        indices: Indices,
    ) {
        let fed = self.state.registers.get::<PaScVizQuery>();
        let (query, is_survey) =
            (fed.viz_query_id() as u8, fed.viz_query_ena() && fed.kill_pix_post_hi_z());
        let renders = matches!(
            self.state.registers.get::<RbModeControl>().edram_mode(),
            EdramMode::ColorDepth | EdramMode::DepthOnly
        );
        let is_wanted = self.measurements.visibility || self.measurements.screen_extents;
        if is_survey && !(renders && is_wanted) {
            return;
        }
        if token.flag() {
            self.push_visibility(Visibility::OnlyIfVisible(token.query()));
        }
        if is_survey && self.measurements.visibility {
            return self.survey(query, initiator, indices);
        }
        if fed.viz_query_ena() {
            // The console decides before the pixel shader and the tests, which the host's count
            // comes after.
            self.push_visibility(Visibility::AssumeVisible(query));
        }
        self.push_draw(initiator, indices);
    }

    /// Records a draw whose pixels die after the hierarchical test as one that only tests depth.
    fn survey(&mut self, query: u8, initiator: VgtDrawInitiator, indices: Indices) {
        const REPLACED: [u32; 3] =
            [index::PA_SC_VIZ_QUERY, index::RB_MODECONTROL, index::RB_DEPTHCONTROL];
        let registers = &self.state.registers;
        let (own, hierarchy) =
            (REPLACED.map(|it| registers.word(it)), registers.get::<RbHizControl>());
        let is_tested = registers.get::<RbDepthControl>().z_enable() && hierarchy.depth_test();
        let tests = RbDepthControl::new().with_z_enable(is_tested).with_zfunc(
            match hierarchy.is_greater() {
                true => CompareFunction::GreaterEqual,
                false => CompareFunction::LessEqual,
            },
        );
        let mode = RbModeControl::new().with_edram_mode(EdramMode::DepthOnly);
        let write = |decoder: &mut Self, values: [u32; 3]| {
            for (register, value) in REPLACED.into_iter().zip(values) {
                decoder.write_run(register, &[value.to_be()]);
            }
        };
        write(self, [0, mode.into(), tests.into()]);
        self.push_visibility(Visibility::BeforeSurvey);
        self.push_draw(initiator, indices);
        self.push_visibility(Visibility::AfterSurvey(query));
        write(self, own);
    }
}
