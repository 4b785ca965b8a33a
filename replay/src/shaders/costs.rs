//! From the driver's report of each pipeline to the cost of each shader.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::Serialize;
use serde_json::{Map, Value, json};
use xenos_recorder::inspect::{Executable, PipelineReport, StageFlags, shader_names};

use crate::outline::LoadedShader;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Vertex,
    Pixel,
    Compute,
}

impl Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(["vertex", "pixel", "compute"][*self as usize])
    }
}

/// One shader, in every pipeline that has it. A driver compiles it anew for each.
pub struct Cost<'a> {
    pub stage: Stage,
    /// A guest shader's hash, or the name of a helper pass.
    pub name: String,
    /// Each pipeline's draws, and what the driver made of the shader there.
    uses: Vec<(u64, Option<&'a Executable>)>,
}

/// All the draws that have one stage.
#[derive(Serialize)]
pub struct StageMean {
    draws: u64,
    pub instructions: Option<f64>,
}

/// The dearest first, by draws times instructions.
pub fn of(pipelines: &[PipelineReport]) -> Vec<Cost<'_>> {
    let mut shaders = BTreeMap::<_, Vec<_>>::new();
    for pipeline in pipelines {
        let [vertex, pixel] = shader_names(&pipeline.name);
        for (stage, flag, name) in [
            (Stage::Vertex, StageFlags::VERTEX, vertex),
            (Stage::Pixel, StageFlags::FRAGMENT, pixel),
            (Stage::Compute, StageFlags::COMPUTE, &pipeline.name),
        ] {
            // A tiler lists its binning shader after the whole one.
            let executable = pipeline.executables.iter().find(|it| it.stages.contains(flag));
            // A driver may run a pixel shader of its own where the pipeline has none.
            let name = if pipeline.stages.contains(flag) { name } else { "none" };
            if pipeline.stages.contains(flag) || executable.is_some() {
                shaders
                    .entry((stage, name.to_owned()))
                    .or_default()
                    .push((pipeline.draws, executable));
            }
        }
    }
    let mut costs =
        Vec::from_iter(shaders.into_iter().map(|((stage, name), uses)| Cost { stage, name, uses }));
    let total = |cost: &Cost| cost.draws() as f64 * cost.instructions().unwrap_or(1.0);
    costs.sort_by(|a, b| total(b).total_cmp(&total(a)));
    costs
}

pub fn mean(costs: &[Cost], stage: Stage) -> StageMean {
    let uses = costs.iter().filter(|cost| cost.stage == stage).flat_map(|cost| cost.uses.clone());
    let all = Cost { stage, name: String::new(), uses: uses.collect() };
    StageMean { draws: all.draws(), instructions: all.instructions() }
}

/// Each driver has its own name for it.
pub fn counts_instructions(statistic: &str) -> bool {
    ["instructions", "instruction count"].iter().any(|name| statistic.eq_ignore_ascii_case(name))
}

impl<'a> Cost<'a> {
    pub fn is_of(&self, shader: &LoadedShader) -> bool {
        self.stage as usize == shader.stage as usize && self.name == shader.name()
    }

    pub fn draws(&self) -> u64 {
        self.uses.iter().map(|(draws, _)| draws).sum()
    }

    pub fn pipelines(&self) -> usize {
        self.uses.len()
    }

    /// The mean of each over the draws, in the driver's order.
    pub fn statistics(&self) -> Vec<(&'a str, f64)> {
        let mut sums: Vec<(&str, f64, f64)> = Vec::new();
        for &(draws, executable) in &self.uses {
            let all = executable.iter().flat_map(|it| &it.statistics);
            for (name, value) in all.filter(|(name, _)| !name.to_lowercase().contains("hash")) {
                let (weighted, draws) = (value * draws as f64, draws as f64);
                match sums.iter_mut().find(|sum| sum.0 == name) {
                    Some(sum) => *sum = (name, sum.1 + weighted, sum.2 + draws),
                    None => sums.push((name, weighted, draws)),
                }
            }
        }
        sums.into_iter().map(|(name, weighted, draws)| (name, weighted / draws)).collect()
    }

    pub fn instructions(&self) -> Option<f64> {
        self.statistics().into_iter().find(|it| counts_instructions(it.0)).map(|it| it.1)
    }

    /// The last of the driver's listings is the nearest to the machine.
    pub fn code(&self) -> Option<&'a str> {
        let executable = self.uses.iter().max_by_key(|(draws, _)| draws)?.1?;
        executable.listings.last().map(String::as_str)
    }

    pub fn json(&self, with_code: bool) -> Value {
        let statistics =
            self.statistics().into_iter().map(|(name, mean)| (name.into(), mean.into()));
        let mut object = json!({
            "shader": self.name,
            "stage": self.stage.to_string(),
            "draws": self.draws(),
            "pipelines": self.pipelines(),
            "instructions": self.instructions(),
            "statistics": Map::from_iter(statistics),
        });
        if with_code {
            object["code"] = self.code().into();
        }
        object
    }
}
